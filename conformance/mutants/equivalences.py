"""Bugs that leave each run plausible in itself, so that only a second run shows them."""

import secrets
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from ...engine.checkpoint import RETURN, Checkpoint, Task, Writes, marker
from ...engine.graph import Graph
from ...engine.phases import Context
from ...simulator.targets.reference.store import Store
from ...spec.effects import Signal
from ...spec.paths import scope_of
from ...spec.profile import Profile
from ...spec.program import START
from ...spec.trace import Request
from .catalogue import mutant
from .resuming import without_result
from .seams import Front, Real, each_call, each_graph, front, phase, saver, swap


@mutant("order-independence", None, each_call)
def calls_share_a_result(context: Context) -> None:
    """The functional tasks of one caller share a result slot, so all give the result of the last to end."""
    real, slots = context.phases, dict[tuple[int, str], Writes]()

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        record = real.commit(task, signal, answers, handled)
        if marker(record, RETURN) is None:
            return record
        slot = slots.setdefault((task.who.checkpoint, scope_of(task.who.task)), [])
        slot[:] = record
        return slot

    swap(context, commit=commit)


@mutant("same-on-threads", None, each_call)
def threads_lose_call_results(context: Context) -> None:
    """On threads, the wrapper of a functional task forgets to return its result."""
    real = context.phases

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        return without_result(real.commit(task, signal, answers, handled))

    if context.profile.siblings == "await":
        swap(context, commit=commit)


@mutant("same-any-durability", None, front)
class ExitDurabilityLosesEdits(Front):
    """Under durability 'exit', the values of `update_state` are held back and never saved."""

    def call(self, request: Request) -> None:
        lost = request.kind == "update" and self.scenario.durability == "exit"
        self.engine.call(evolve(request, values={}) if lost else request)


@mutant("same-nested", None, each_graph)
def subgraph_ignores_breakpoints(graph: Graph) -> None:
    """A subgraph is run without its own breakpoints."""
    if graph.parent:
        graph.program = evolve(graph.program, interrupt_before=(), interrupt_after=())


@mutant("same-with-idle-sibling", None, each_call)
def lone_task_loses_call_results(context: Context) -> None:
    """The fast path for a step of one task does not pass on the results of its functional tasks."""
    real, alone = context.phases, set[int]()

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        if len(tasks) == 1:
            alone.add(checkpoint.id)
        return tasks

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        record = real.commit(task, signal, answers, handled)
        return without_result(record) if task.who.checkpoint in alone else record

    swap(context, prepare_next_tasks=prepare_next_tasks, commit=commit)


@mutant("same-with-delta", None, phase("apply_writes"))
def delta_log_misses_input(
    real: Real[Checkpoint], graph: Graph, checkpoint: Checkpoint, tasks: Sequence[Task], profile: Profile
) -> Checkpoint:
    """A DeltaChannel logs the writes of nodes, but not the input."""

    def logged(task: Task) -> Task:
        return evolve(task, writes=[each for each in task.writes if graph.kinds.get(each[0]) != "delta"])

    return real(graph, checkpoint, [logged(task) if task.name == START else task for task in tasks], profile)


@mutant("same-streamed", None, front)
class StreamDropsGoto(Front):
    """`stream` does not pass on the goto of a resuming Command, though `invoke` does."""

    def call(self, request: Request) -> None:
        self.engine.call(evolve(request, goto=()) if self.scenario.streams else request)


@mutant("deterministic-replay", "differs", saver)
class CheckpointIdsAreRandom(Store):
    """Checkpoint ids come from the operating system's entropy, which no seed controls."""

    def new_id(self) -> int:
        return secrets.randbits(63)


@mutant("agrees-with-reference", None, front)
class UpdateStateIgnoresAsNode(Front):
    """`update_state` always acts as the node that ran last."""

    def call(self, request: Request) -> None:
        self.engine.call(evolve(request, as_node=None))

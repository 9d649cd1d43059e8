"""Bugs that leave each run plausible in itself, so that only a second run shows them."""

import secrets
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...engine.checkpoint import RETURN, Checkpoint, Task, Writes, marker
from ...engine.graph import Graph
from ...engine.phases import Context
from ...simulator.targets.reference.store import Store
from ...spec.effects import Signal
from ...spec.paths import scope_of
from ...spec.profile import Profile
from ...spec.program import LIST_KINDS, START
from ...spec.trace import Request
from .catalogue import mutant
from .seams import Front, Real, each_call, front, phase, saver, swap


def _without_result(record: Writes) -> Writes:
    """The record of a functional task, as if it had returned None."""
    return [(channel, None if channel == RETURN else value) for channel, value in record]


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
        return _without_result(real.commit(task, signal, answers, handled))

    if context.profile.siblings == "await":
        swap(context, commit=commit)


@mutant("same-any-durability", None, front)
class ExitDurabilityLosesInput(Front):
    """Under durability 'exit', input and edits are held back with their checkpoint and never applied."""

    def call(self, request: Request) -> None:
        lost = request.kind != "resume" and self.scenario.durability == "exit"
        self.engine.call(replace(request, values={}) if lost else request)


@mutant("same-nested", None, phase("prepare_next_tasks"))
def subgraph_input_is_padded(
    real: Real[list[Task]], graph: Graph, checkpoint: Checkpoint, scope: str
) -> list[Task]:
    """A subgraph is given None for a list that its input leaves out, and the reducer takes it for an item."""
    tasks = real(graph, checkpoint, scope)
    for task in tasks:
        if scope and task.name == START:
            task.input = {key: [None] for key, kind in graph.kinds.items() if kind in LIST_KINDS} | task.input
    return tasks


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
        return _without_result(record) if task.who.checkpoint in alone else record

    swap(context, prepare_next_tasks=prepare_next_tasks, commit=commit)


@mutant("same-with-delta", None, phase("apply_writes"))
def delta_log_misses_input(
    real: Real[Checkpoint], graph: Graph, checkpoint: Checkpoint, tasks: Sequence[Task], profile: Profile
) -> Checkpoint:
    """A DeltaChannel logs the writes of nodes, but not the input."""

    def logged(task: Task) -> Task:
        return replace(task, writes=[each for each in task.writes if graph.kinds.get(each[0]) != "delta"])

    return real(graph, checkpoint, [logged(task) if task.name == START else task for task in tasks], profile)


@mutant("same-streamed", None, front)
class StreamAppliesInputTwice(Front):
    """`stream` applies the input to make its first chunk, and again when the run starts."""

    def call(self, request: Request) -> None:
        if request.kind == "invoke" and self.scenario.streams:
            kinds = self.scenario.program.kinds()
            doubled = {key: value * 2 for key, value in request.values.items() if kinds[key] in LIST_KINDS}
            request = replace(request, values=request.values | doubled)
        self.engine.call(request)


@mutant("deterministic-replay", "differs", saver)
class CheckpointIdsAreRandom(Store):
    """Checkpoint ids come from the operating system's entropy, which no seed controls."""

    def new_id(self) -> int:
        return secrets.randbits(63)


@mutant("agrees-with-reference", None, front)
class UpdateStateIgnoresAsNode(Front):
    """`update_state` always acts as the node that ran last."""

    def call(self, request: Request) -> None:
        self.engine.call(replace(request, as_node=None))

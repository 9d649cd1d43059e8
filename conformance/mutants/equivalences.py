"""Bugs that leave each run plausible in itself, so that only a second run shows them."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from ...engine.checkpoint import Checkpoint, Task, Writes
from ...engine.graph import Graph
from ...engine.phases import Context
from ...simulator.targets.reference.store import Store
from ...spec.effects import Signal
from ...spec.profile import Profile
from ...spec.program import INPUT, LIST_KINDS, START
from ...spec.trace import Request
from ...spec.values import Values
from .catalogue import mutant
from .seams import Front, Real, each_call, front, phase, saver, swap


def _edit_inputs(context: Context, edit: Callable[[Graph, str, Values], Values]) -> None:
    """`edit` is given a graph, its scope, and what its START is about to read, which no trace shows."""
    real = context.phases

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        for task in tasks:
            if task.name == START:
                task.input = edit(graph, scope, task.input)
        return tasks

    swap(context, prepare_next_tasks=prepare_next_tasks)


@mutant("order-independence", None, each_call)
def finished_task_clears_inputs(context: Context) -> None:
    """A step's tasks share a buffer for their subgraphs' inputs, and the first task to end frees it."""
    real, ended = context.phases, set[int]()
    planned = 0

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        nonlocal planned
        planned = planned if scope else checkpoint.id
        return real.prepare_next_tasks(graph, checkpoint, scope)

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        ended.add(task.who.checkpoint)
        return real.commit(task, signal, answers, handled)

    swap(context, prepare_next_tasks=prepare_next_tasks, commit=commit)
    _edit_inputs(context, lambda _, scope, given: {} if scope and planned in ended else given)


@mutant("same-on-threads", None, each_call)
def threads_lose_input(context: Context) -> None:
    """On threads, the input is kept in a variable that the worker which runs START does not inherit."""
    if context.profile.siblings == "await":
        _edit_inputs(context, lambda graph, scope, given: {})


@mutant("same-any-durability", None, front)
class ExitDurabilityLosesInput(Front):
    """Under durability 'exit', input and edits are held back with their checkpoint and never applied."""

    def call(self, request: Request) -> None:
        lost = request.kind != "resume" and self.scenario.durability == "exit"
        self.engine.call(replace(request, values={}) if lost else request)


@mutant("same-nested", None, each_call)
def subgraph_input_is_padded(context: Context) -> None:
    """A subgraph is given None for a list that its input leaves out, and the reducer takes it for an item."""

    def padded(graph: Graph, scope: str, given: Values) -> Values:
        return {key: [None] for key, kind in graph.kinds.items() if scope and kind in LIST_KINDS} | given

    _edit_inputs(context, padded)


@mutant("same-with-idle-sibling", None, each_call)
def lone_task_loses_subgraph_input(context: Context) -> None:
    """The fast path for a step of one task does not pass on the input of its subgraph."""
    real, widths = context.phases, dict[str, int]()

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        widths[scope] = len(tasks)
        return tasks

    swap(context, prepare_next_tasks=prepare_next_tasks)
    _edit_inputs(context, lambda _, scope, given: {} if scope and widths.get("") == 1 else given)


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
    """`update_state` acts as the node that ran last, whichever it is told to."""

    def call(self, request: Request) -> None:
        self.engine.call(request if request.as_node == INPUT else replace(request, as_node=None))

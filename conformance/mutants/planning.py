"""Bugs in which tasks a step has, and in when a run ends."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve
from msgspec.structs import replace

from ...engine.channels import (
    EMPTY,
    UNCHANGED,
    Channel,
    EphemeralValue,
    LastValueAfterFinish,
    NamedBarrierValue,
)
from ...engine.checkpoint import NO_WRITES, PUSH, Checkpoint, Task, Writes
from ...engine.graph import Graph, edge_to
from ...engine.host import Crew, Process, WaitFor
from ...engine.phases import Context
from ...simulator.targets.reference.store import Store
from ...spec.effects import Failure
from .catalogue import mutant
from .seams import MutantTarget, Real, each_call, each_graph, on_top_of, phase, saver, swap


def _joins(bug: type[NamedBarrierValue], target: MutantTarget) -> MutantTarget:
    def edit(graph: Graph) -> None:
        for name, channel in graph.channels.items():
            if isinstance(channel, NamedBarrierValue) and name not in graph.kinds:
                graph.channels[name] = on_top_of(bug, type(channel))(channel.names)

    return each_graph(edit, target)


def _deferred_edges(bug: Callable[[], Channel], target: MutantTarget) -> MutantTarget:
    def edit(graph: Graph) -> None:
        graph.channels.update({edge_to(node.name): bug() for node in graph.program.nodes if node.defer})

    return each_graph(edit, target)


@mutant("one-run-per-trigger", "ran twice", each_call)
def lone_worker_repeats_last_task(context: Context) -> None:
    """With one worker, the last task of a parallel step is queued twice."""
    real = context.phases

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        return [*tasks, replace(tasks[-1])] if len(tasks) > 1 else tasks

    if context.scenario.max_concurrency == 1:
        swap(context, prepare_next_tasks=prepare_next_tasks)


@mutant("one-run-per-trigger", "ran untriggered", each_graph)
def router_takes_every_route(graph: Graph) -> None:
    """The targets that a router may choose from are wired as plain edges."""
    for node in graph.nodes.values():
        for route in node.spec.router.routes if node.spec and node.spec.router else ():
            node.edges += [(edge_to(name), None) for name in route.to if not route.while_key]


@mutant("one-run-per-trigger", "did not run", each_graph)
def goto_replaces_edges(graph: Graph) -> None:
    """A node that returns a goto loses its plain edges."""
    for node in graph.nodes.values():
        if node.spec and node.spec.goto:
            node.edges = [edge for edge in node.edges if edge[1] is not None]


@mutant("one-run-per-trigger", "did not run", phase("prepare_next_tasks"))
def node_never_follows_itself(
    real: Real[list[Task]], graph: Graph, checkpoint: Checkpoint, scope: str
) -> list[Task]:
    """Seen versions are recorded after a step's writes, so a node misses a trigger from its own step."""
    tasks = real(graph, checkpoint, scope)
    return [task for task in tasks if task.path[0] == PUSH or task.name not in checkpoint.ran]


@mutant("one-run-per-trigger", "left waiting", each_graph)
def run_ends_before_deferred(graph: Graph) -> None:
    """A run returns when only deferred nodes are left, and it takes another call to run them."""
    program = graph.program
    deferred = tuple(node.name for node in program.nodes if node.defer)
    graph.program = evolve(program, interrupt_before=program.interrupt_before or deferred)


@mutant("one-task-per-send", "wrong task", phase("prepare_next_tasks"))
def sends_share_last_argument(real: Real[list[Task]], *arguments: Any) -> list[Task]:
    """Every Send gets the argument of the last one, as from a closure over a loop variable."""
    tasks = real(*arguments)
    sends = [task for task in tasks if task.path[0] == PUSH]
    for task in sends:
        task.input = sends[-1].input
    return tasks


@mutant("one-task-per-send", "did not run", phase("prepare_next_tasks"))
def sends_merge_by_node(real: Real[list[Task]], *arguments: Any) -> list[Task]:
    """Tasks are kept by node name, so several Sends to one node make one task."""
    by_node: dict[tuple[int, str], Task] = {}
    for task in real(*arguments):
        by_node.setdefault((task.path[0], task.name), task)
    return list(by_node.values())


@mutant("join-fires-once", "ran untriggered", _joins)
class JoinFiresOnAnySource(NamedBarrierValue):
    """A join is available as soon as one source has arrived."""

    def is_available(self, held: Any) -> bool:
        return True


@mutant("join-fires-once", "did not run", _joins)
class JoinForgetsEarlyArrivals(NamedBarrierValue):
    """A join only counts the sources that arrive in one step."""

    def update(self, held: Any, writes: Sequence[str]) -> Any:
        return super().update(EMPTY, writes)


@mutant("join-fires-once", "did not run", _joins)
class JoinNeverResets(NamedBarrierValue):
    """A join stays full after its target has run, so a second round changes nothing."""

    def consume(self, held: Any) -> Any:
        return UNCHANGED


@mutant("deferred-runs-last", "ran untriggered", _deferred_edges)
class DeferIsIgnored(EphemeralValue):
    """An edge to a deferred node is an ordinary edge."""

    def __init__(self) -> None:
        super().__init__(guard=False)


@mutant("deferred-runs-last", "did not run", _deferred_edges)
class DeferredIsNeverReleased(LastValueAfterFinish):
    """The finish phase is missing, so a deferred node waits for ever."""

    def finish(self, held: Any) -> Any:
        return UNCHANGED


@mutant("deferred-waits-for-sends", "ran early", each_call)
def deferred_runs_beside_sends(context: Context) -> None:
    """Pending Sends do not count as work that a deferred node waits for."""
    context.profile = evolve(context.profile, defers_beside_sends=True)


@mutant("recursion-limit", "overrun", phase("last_step"))
def limit_is_ignored(real: Real[int], first_step: int, limit: int) -> int:
    """The caller's recursion limit can only raise a default of 25."""
    return real(first_step, max(limit, 25))


@mutant("recursion-limit", "too early", phase("last_step"))
def limit_counts_whole_thread(real: Real[int], first_step: int, limit: int) -> int:
    """The recursion limit counts from the thread's first step, and not from the call's."""
    return real(-1, limit)


@mutant("termination", "hung", saver)
class EmptyWriteIsNeverAcknowledged(Store):
    """The saver skips a task that wrote nothing, and the run waits for that save for ever."""

    def put_writes(self, task: str, checkpoint: int, task_id: str, writes: Writes) -> Process[None]:
        if writes == [(NO_WRITES, None)]:
            yield WaitFor(Crew())
        yield from super().put_writes(task, checkpoint, task_id, writes)


@mutant("termination", "hung", saver)
class FailedSaveKeepsTheLock(Store):
    """A failed save does not release the saver's lock, so the next one never starts."""

    locked = False

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        if self.locked:
            yield WaitFor(Crew())
        try:
            yield from super().put(scope, namespace, checkpoint)
        except Failure:
            self.locked = True
            raise

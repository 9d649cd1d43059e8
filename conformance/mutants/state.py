"""Bugs in what tasks and routers read, and in how writes are merged."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve
from msgspec.structs import replace

from ...engine.channels import EMPTY, UNCHANGED, BinaryOperatorAggregate, LastValue, Topic
from ...engine.checkpoint import PULL, PUSH, RETURN, Checkpoint, PendingWrites, Task, Writes, marker
from ...engine.graph import Graph
from ...engine.phases import Context
from ...spec.effects import Signal
from ...spec.paths import scope_of
from ...spec.profile import Profile
from ...spec.program import START
from ...spec.trace import Snapshot
from ...spec.values import Overwrite, Values, append
from .catalogue import mutant
from .seams import Front, MutantTarget, Real, each_call, each_graph, front, keys_of, phase, swap


def _leak(writes: Writes, into: Values) -> None:
    for key, value in writes:
        if isinstance(into.get(key), list) and isinstance(value, list):
            into[key] = into[key] + value


def _reordered(tasks: Sequence[Task], key: Callable[[Task], Any]) -> list[Task]:
    """With paths that make `apply_writes` take them in the order of `key`."""
    return [replace(task, path=(PUSH, place)) for place, task in enumerate(sorted(tasks, key=key))]


class _Appending(BinaryOperatorAggregate):
    def __init__(self) -> None:
        super().__init__(append)


@mutant("step-isolation", "input changed", phase("commit"))
def writes_leak_to_siblings(real: Real[Writes], task: Task, *rest: Any) -> Writes:
    """A task that ends appends its writes to the state object that its siblings are reading."""
    if task.path[0] == PULL and task.triggers != (START,):
        _leak(task.writes, task.input)
    return real(task, *rest)


@mutant("step-isolation", "wrong read", phase("restore"))
def resumed_task_sees_siblings(
    real: Real[list[Task]], tasks: list[Task], pending: PendingWrites, profile: Profile
) -> list[Task]:
    """A task that is resumed reads what its finished siblings wrote."""
    tasks = real(tasks, pending, profile)
    written = [write for task in tasks for write in task.writes]
    for task in tasks:
        if not task.done:
            task.input = dict(task.input)
            _leak(written, task.input)
    return tasks


@mutant("writes-visible-next-step", "wrong value", keys_of("append"))
class ReducerTakesLastWrite(_Appending):
    """A reducer is given only the last of a step's writes."""

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        return super().update(held, writes[-1:])


@mutant("writes-visible-next-step", "wrong value", phase("apply_writes"))
def zero_is_not_written(
    real: Real[Checkpoint], graph: Graph, checkpoint: Checkpoint, tasks: Sequence[Task], profile: Profile
) -> Checkpoint:
    """A write of 0 is taken for no write."""
    kept = [replace(task, writes=[each for each in task.writes if each[1] not in (0, [0])]) for task in tasks]
    return real(graph, checkpoint, kept, profile)


@mutant("writes-visible-next-step", "wrong value", keys_of("accumulate"))
class TopicKeepsThreeItems(Topic):
    """An accumulating Topic is a ring buffer of three items."""

    def __init__(self) -> None:
        super().__init__(accumulate=True)

    def update(self, held: Any, writes: Sequence[list[Any]]) -> Any:
        items = super().update(held, writes)
        return items if items is UNCHANGED else items[-3:]


@mutant("writes-apply-once", "extra write", phase("restore"))
def restored_writes_apply_twice(
    real: Real[list[Task]], tasks: list[Task], pending: PendingWrites, profile: Profile
) -> list[Task]:
    """A resume replays the list writes of a finished task on top of those it has restored."""
    tasks = real(tasks, pending, profile)
    for task in tasks:
        again = [each for each in task.writes if type(each[1]) is list and not each[0].startswith("__")]
        task.writes = task.writes + again
    return tasks


@mutant("writes-apply-once", "extra write", keys_of("append"))
class OverwriteAppends(_Appending):
    """An Overwrite is unwrapped and reduced like any other write."""

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        return super().update(held, [each.overwrite if type(each) is Overwrite else each for each in writes])


@mutant("merge-order", "reordered", each_call)
def merge_in_finish_order(context: Context) -> None:
    """Writes are merged in the order that their tasks ended."""
    real, ended = context.phases, dict[str, int]()

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        ended.setdefault(task.id, len(ended))
        return real.commit(task, signal, answers, handled)

    def apply_writes(graph: Graph, checkpoint: Checkpoint, tasks: list[Task], profile: Profile) -> Checkpoint:
        in_order = _reordered(tasks, lambda task: (ended.get(task.id, -1), task.path))
        return real.apply_writes(graph, checkpoint, in_order, profile)

    swap(context, commit=commit, apply_writes=apply_writes)


@mutant("merge-order", "reordered", phase("apply_writes"))
def sends_merge_first(
    real: Real[Checkpoint], graph: Graph, checkpoint: Checkpoint, tasks: Sequence[Task], profile: Profile
) -> Checkpoint:
    """Sends are merged before the edge-triggered tasks of their step."""
    return real(graph, checkpoint, _reordered(tasks, lambda task: (task.path[0] == PULL, task.path)), profile)


@mutant("merge-order", "reordered", phase("apply_writes"))
def names_sort_without_case(
    real: Real[Checkpoint], graph: Graph, checkpoint: Checkpoint, tasks: Sequence[Task], profile: Profile
) -> Checkpoint:
    """Node names are sorted as a dictionary would, and not by code point."""

    def collated(task: Task) -> tuple[Any, ...]:
        return task.path[0], task.name.casefold() if task.path[0] == PULL else "", task.path

    return real(graph, checkpoint, _reordered(tasks, collated), profile)


@mutant("conflict-rejected", "accepted", keys_of("last"))
class LastWriteWins(LastValue):
    """A LastValue takes the later of two writes in one step."""

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        return super().update(held, writes[-1:])


@mutant("conflict-rejected", "accepted", keys_of("append"))
class LastOverwriteWins(_Appending):
    """A reducer takes the later of two Overwrites in one step."""

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        return super().update(held, [each for each in writes if type(each) is Overwrite][-1:] or writes)


@mutant("ephemeral-lasts-one-step", "still there", keys_of("ephemeral"))
class EphemeralNeverExpires(LastValue):
    """An EphemeralValue keeps its value through a step that does not write it."""


@mutant("ephemeral-lasts-one-step", "still there", keys_of("topic"))
class IdleTopicKeepsItems(Topic):
    """A Topic is only cleared by the next write to it."""

    def update(self, held: Any, writes: Sequence[list[Any]]) -> Any:
        return super().update(EMPTY, writes)


@mutant("untracked-never-saved", "stored", each_graph)
def untracked_is_saved(graph: Graph) -> None:
    """An UntrackedValue is saved with the other channels."""
    graph.untracked = frozenset()


def _front_of_saved_untracked(bug: Any, target: MutantTarget) -> MutantTarget:
    return front(bug, each_graph(untracked_is_saved, target))


@mutant("untracked-never-saved", "read back", _front_of_saved_untracked)
class UntrackedIsOnlyHidden(Front):
    """An UntrackedValue is saved, and only left out when the state is shown."""

    def state(self) -> Snapshot:
        state, kinds = self.engine.state(), self.scenario.program.kinds()
        return replace(
            state, values={k: value for k, value in state.values.items() if kinds[k] != "untracked"}
        )


@mutant("router-sees-own-writes", "wrong read", phase("local_read"))
def router_reads_stale_state(
    real: Real[Values], graph: Graph, checkpoint: Checkpoint, own: Writes, profile: Profile
) -> Values:
    """A router reads the state without its own node's writes."""
    return real(graph, checkpoint, [], profile)


@mutant("router-sees-own-writes", "wrong read", each_call)
def routers_share_a_view(context: Context) -> None:
    """A step's routers share one copy of the state, so a later one sees an earlier one's writes."""
    real, written = context.phases, dict[int, Writes]()

    def local_read(graph: Graph, checkpoint: Checkpoint, own: Writes, profile: Profile) -> Values:
        so_far = written[checkpoint.id] = written.get(checkpoint.id, []) + own
        return real.local_read(graph, checkpoint, so_far, profile)

    swap(context, local_read=local_read)


@mutant("router-sees-ephemeral", "vanished", each_call)
def router_forgets_ephemeral(context: Context) -> None:
    """Making a router's view counts as a step, so one-step values expire in it."""
    context.profile = evolve(context.profile, router_forgets_ephemeral=True)


@mutant("call-gives-result", "wrong result", phase("commit"))
def function_result_is_dropped(real: Real[Writes], *arguments: Any) -> Writes:
    """A function is recorded as finished, and its result is not kept."""
    return [(channel, None if channel == RETURN else value) for channel, value in real(*arguments)]


@mutant("call-gives-result", "wrong result", each_call)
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

"""Stored checkpoints: true to the run, unchanging, and the only thing that a fork starts from."""

from collections.abc import Iterator

from ...spec.paths import is_within, path_through
from ...spec.program import kinds_at
from ...spec.trace import Snapshot
from ...spec.values import Values, lasting
from ..merging import States, merge, modelled
from ..record import Attempt, Call, Record, Step
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    kinds = record.scenario.program.kinds()
    for call in record.calls:
        returned, state = call.returned.values, call.state
        if call.is_calm and returned is not None and state and not state.error:
            # The state cannot count a handler that is due to run again.
            handled = record.profile.reruns_finished_handlers and state.next and _has_handlers(record)
            if not handled and lasting(kinds, returned) != lasting(kinds, state.values):
                message = "The state that was stored is not the one that the call returned."
                evidence = lasting(kinds, returned), lasting(kinds, state.values)
                yield Violation("stored-matches-live", "latest state", call.until, message, *evidence)
    if record.histories:
        yield from _check_histories(record, states)
        yield from _check_forks(record)
        yield from _check_listed(record)


def _has_handlers(record: Record) -> bool:
    return any(task.part == "handler" for task in record.tasks)


def _check_histories(record: Record, states: States) -> Iterator[Violation]:
    steps = {step.checkpoint: step for step in record.steps if not step.partial}
    closed_at = {step.previous: step.at for step in reversed(record.steps)}
    earlier: dict[int | None, tuple[int, Values]] = {}
    for at, history in record.histories:
        kinds = kinds_at(record.scenario.program, history.within)
        for snapshot in history.snapshots:
            checkpoint, values = snapshot.checkpoint, modelled(kinds, snapshot.values)
            if checkpoint is None:
                continue
            since, before = earlier.get(checkpoint, (at, values))
            earlier[checkpoint] = at, values
            if before != values and not any(
                since < call.at < at for call in record.commands.get(checkpoint, ())
            ):
                message = f"The checkpoint of step {snapshot.step} changed after it was stored."
                yield Violation("checkpoint-immutable", "changed", at, message, before, values)
            # A Command need not be stored with its checkpoint, once the next one holds it.
            step = None if checkpoint in record.commands else steps.get(checkpoint)
            if step and step.at < at and (live := states.at(step, at)) is not None and live != values:
                message = (
                    f"The checkpoint of step {snapshot.step} does not hold the values that the run had there."
                )
                yield Violation("stored-matches-live", "history", at, message, live, values)
            if step and closed_at.get(step, at) < at and not step.level.hides_tasks and not snapshot.error:
                yield from _check_next(step, snapshot, at)


def _check_next(step: Step, snapshot: Snapshot, at: int) -> Iterator[Violation]:
    """Edges and joins are stored too, though they show only in what a checkpoint would run."""
    ran = sorted(task.node.name for task in step.tasks.values() if task.part == "node")
    if ran != list(snapshot.next):
        message = f"The checkpoint of step {snapshot.step} does not lead to the tasks that ran from it."
        yield Violation("stored-matches-live", "history's next", at, message, ran, list(snapshot.next))


def _check_listed(record: Record) -> Iterator[Violation]:
    """A subgraph that the last call left waiting for an answer has checkpoints to list."""
    for at, history in record.histories:
        if not history.within or any(each.checkpoint is not None for each in history.snapshots):
            continue
        scope, earlier = path_through(history.within), [call for call in record.calls if call.at < at]
        inside = [each for each in earlier[-1].attempts if each.task.step.scope == scope]
        if earlier[-1].is_calm and not any(call.faults for call in earlier) and any(map(_waits, inside)):
            message = f"The subgraph in {scope} waits for an answer, and none of its checkpoints is listed."
            yield Violation("stored-matches-live", "subgraph not listed", at, message, "a history", "none")


def _waits(attempt: Attempt) -> bool:
    return attempt.outcome == "interrupted" and (attempt.parent is None or _waits(attempt.parent))


def _check_forks(record: Record) -> Iterator[Violation]:
    for call in record.calls:
        if call.request.kind == "fork" and (first := _first_in_fork(call)):
            origin = call.origin
            # START runs first from an input, and the reference judges how one Command adds to another.
            adds_to_command = call.request.values and origin.checkpoint in record.commands
            if origin.source != "input" and not (first.task.step.level.hides_tasks or adds_to_command):
                yield from _check_fork(origin, first)


def _first_in_fork(call: Call) -> Attempt | None:
    """In the graph that was forked, unless the graphs above it had moved on to another step by then."""
    scope, opening = path_through(call.request.within), dict[str, Step]()
    for attempt in call.attempts:
        step = attempt.task.step
        if step.scope == scope:
            return None if step.run else attempt
        moved_on = opening.setdefault(step.scope, step) is not step or step.run or step.level.hides_tasks
        if moved_on and is_within(scope, step.scope):
            return None
    return None


def _check_fork(origin: Snapshot, first: Attempt) -> Iterator[Violation]:
    task, kinds = first.task, first.task.step.level.kinds
    if task.step.scope and task.node.name not in origin.next:
        message = (
            f"In a fork, {task.path} ran, though it does not follow the checkpoint that was forked from."
        )
        yield Violation("forks-isolated", "wrong task", first.at, message, "no run", "a run", task.path)
    elif task.is_pulled:
        expected = merge(kinds, modelled(kinds, origin.values), [first.call.request.values], is_step=False)
        if (read := modelled(kinds, first.read)) != expected:
            message = f"In a fork, {task.path} did not read the values of the checkpoint it forked from."
            yield Violation("forks-isolated", "wrong read", first.at, message, expected, read, task.path)

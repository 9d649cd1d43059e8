"""Which tasks run again: never a finished one, always an unfinished one."""

from collections.abc import Iterator
from itertools import pairwise

from ..merging import States
from ..record import Attempt, Record, Step, Task
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    for task in record.tasks:
        if len(task.attempts) > 1:
            yield from _check_finished(task)
    for step in record.steps:
        # Where the outputs are all known, every task had finished.
        if step.previous and step not in states.outputs:
            yield from _check_unfinished(record, step.previous, step)


def _check_finished(task: Task) -> Iterator[Violation]:
    for earlier, later in pairwise(task.attempts):
        result = earlier.body.result if earlier.body else None
        # A command to the parent is the parent's result, and is recorded there.
        if earlier.outcome != "returned" or not result or result.to_parent:
            continue
        evidence = "1 run", "2 runs", task.path
        if later.call is earlier.call and later.parent is earlier.parent and not later.call.had("stall"):
            message = f"{task.path} ran again in the step that it had just finished in."
            yield Violation("one-run-per-trigger", "ran twice", later.at, message, *evidence)
        elif later.call is not earlier.call and _was_saved(earlier, later.at):
            clause = "finished-handler-not-rerun" if task.part == "handler" else "finished-not-rerun"
            message = f"{task.path} had finished in call {earlier.call.number + 1}, and ran again."
            silent = task.part == "node" and not (
                result.writes or result.to or result.sends or task.node.edges
            )
            yield Violation(
                clause,
                "ran again, having written nothing" if silent else "ran again",
                later.at,
                message,
                *evidence,
            )


def _was_saved(attempt: Attempt, before: int) -> bool:
    task, call = attempt.task, attempt.call
    if any(attempt.until < at < before for at in task.saved_at):
        return True
    if call.had("crash", "reject", "lose_ack", "stall"):
        return False
    reported = any(chunk.mode == "updates" and chunk.name == task.path for chunk in call.chunks)
    return call.returned.outcome in ("returned", "drained") or (reported and _only_run_in_call(attempt))


def _only_run_in_call(attempt: Attempt) -> bool:
    """A chunk names a node, so it tells of this attempt only if the node made no other."""
    task = attempt.task
    return not task.node.cached and not any(
        other.task.node is task.node and other.task is not task for other in attempt.call.attempts
    )


def _check_unfinished(record: Record, step: Step, successor: Step) -> Iterator[Violation]:
    for task in step.tasks.values():
        attempt = task.last_before(successor.at) if task.part == "node" else None
        if attempt is None or record.outputs_of(attempt, successor.at) is not None:
            continue
        if task.node.cached and _could_hit_cache(record, attempt):
            continue
        handling = task.handler.last_before(successor.at) if task.handler else None
        past_body = attempt.body is not None and attempt.body.outcome == "returned"
        where = "handler" if handling and handling.at > attempt.at else "router" if past_body else "body"
        message = f"{task.path} was cut short in its {where}, and its step closed without running it again."
        yield Violation(
            "unfinished-reruns",
            f"{attempt.outcome} in its {where}",
            successor.at,
            message,
            "runs again",
            "skipped",
            task.path,
        )


def _could_hit_cache(record: Record, attempt: Attempt) -> bool:
    """A resume gives the task its input without the untracked values, or an update that a fault lost."""
    kinds = attempt.task.step.level.kinds
    tracked = {key: value for key, value in attempt.read.items() if kinds.get(key) != "untracked"}
    unknown = any(call.faults for call in record.commands.get(attempt.task.step.checkpoint, ()))
    return any(
        other.outcome == "returned" and (unknown or other.read in (attempt.read, tracked))
        for task in record.tasks
        if task.node is attempt.task.node
        for other in task.attempts
    )

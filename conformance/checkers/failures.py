"""What a task's failure or interrupt does: to its own retries, to its siblings and to its step."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import count

from ...spec.paths import task_path
from ...spec.program import Call as CallAction
from ...spec.program import Retry
from ...spec.trace import RETRYABLE_ERRORS
from ..merging import States
from ..record import Attempt, Call, Record
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    for call in record.calls:
        failed = [attempt for attempt in call.attempts if attempt.outcome == "failed"]
        for attempt in failed:
            yield from _check_retry(attempt, failed)
            if is_fatal(attempt):
                yield from _check_step_stops(record, attempt)
        if not failed and call.is_calm:
            yield from _check_siblings_finish(call)


def is_fatal(attempt: Attempt) -> bool:
    """Whether a failed attempt is the last of its call, with no handler or caller to take its error."""
    task = attempt.task
    return _retry_of(attempt) is None and (
        task.part == "handler" or (task.part == "node" and not task.node.handler)
    )


def _retry_of(attempt: Attempt) -> Attempt | None:
    attempts = attempt.task.attempts
    following = attempts[attempts.index(attempt) + 1 :][:1]
    return (
        following[0]
        if following and (following[0].call, following[0].parent) == (attempt.call, attempt.parent)
        else None
    )


def _policies(attempt: Attempt) -> tuple[Retry, ...] | None:
    """None if a node calls several functions of this name that differ in their policies."""
    found = {work.retries for work in attempt.task.definitions()} or {()}
    return found.pop() if len(found) == 1 else None


def _is_owed_retry(attempt: Attempt) -> bool | None:
    policies, end = _policies(attempt), attempt.end
    if policies is None or end is None:
        return None
    made = sum(
        (a.call, a.parent) == (attempt.call, attempt.parent) and a.at <= attempt.at
        for a in attempt.task.attempts
    )
    matching = [
        retry for retry in policies if end.error in RETRYABLE_ERRORS and retry.on in ("any", end.error)
    ]
    return bool(matching) and made < matching[0].attempts


def _check_retry(attempt: Attempt, failed: list[Attempt]) -> Iterator[Violation]:
    call, task = attempt.call, attempt.task
    owed, retry = _is_owed_retry(attempt), _retry_of(attempt)
    if retry and owed is False:
        message = f"{task.path} was tried again beyond its retry policy."
        yield Violation("retry-attempts", "too many", retry.at, message, "no retry", "a retry", task.path)
    # Anything else that goes wrong may stop the step first.
    undisturbed = all(other.task is task for other in failed) and all(
        fault == "fail" for _, fault in call.faults
    )
    if retry or not undisturbed or call.returned.outcome == "hung":
        return
    if owed:
        message = f"{task.path} was not tried again, though its retry policy allows it."
        yield Violation(
            "retry-attempts", "too few", attempt.until + 1, message, "a retry", "no retry", task.path
        )
    elif (
        task.part == "node"
        and task.node.handler
        and call.returned.error == (attempt.end and attempt.end.error)
    ):
        handling = task.handler.attempts[-1] if task.handler else None
        if not handling or not any(each.call is call for each in handling.task.attempts):
            message = f"{task.path} failed, and its handler did not run."
            yield Violation(
                "handler-absorbs-error",
                "handler not run",
                call.returned_at,
                message,
                "runs",
                "skipped",
                task.path,
            )


def _check_step_stops(record: Record, attempt: Attempt) -> Iterator[Violation]:
    call, task = attempt.call, attempt.task
    for step in record.steps:
        if step.previous is task.step and step.call is call and task.last_before(step.at) is attempt:
            message = f"{task.path} failed, and the run went on to the next step."
            yield Violation(
                "failure-stops-step", "went on", step.at, message, "an error", "the next step", task.path
            )
    parent = attempt.parent
    swallowed = parent.body.outcome if parent and parent.body else None if parent else call.returned.outcome
    if swallowed in ("returned", "interrupted", "drained"):
        at = parent.until if parent else call.returned_at
        message = f"{task.path} failed, and the error was not raised."
        yield Violation("failure-surfaces", "task error lost", at, message, "an error", swallowed, task.path)
    if _is_owed_retry(attempt) is False:
        yield from _check_siblings_stop(record, attempt)


def _check_siblings_stop(record: Record, attempt: Attempt) -> Iterator[Violation]:
    """An engine may be held up by a slow save, and may cancel for other reasons, so those are left out."""
    call, wakeups = attempt.call, record.trace.wakeups
    if record.scenario.saver == "slow" or call.had("cancel", "stall", "crash") or attempt.parent:
        return
    cancels = record.profile.siblings == "cancel"
    for other in call.attempts:
        if (
            other.task.step is not attempt.task.step
            or other.task.part == "function"
            or other.at > attempt.until
        ):
            continue
        ran_on = other.outcome == "returned" and bisect_right(wakeups, other.until) > bisect_right(
            wakeups, attempt.until
        )
        stopped = not cancels and other.outcome == "stopped" and not _waits_for_queued_call(record, other)
        if (ran_on and not other.task.node.sync) if cancels else stopped:
            wanted, got = ("cancelled", "awaited") if cancels else ("awaited", "cancelled")
            message = f"{other.task.path} was {got} when {attempt.task.path} failed."
            yield Violation(
                "failure-stops-step", f"sibling {got}", other.until, message, wanted, got, other.task.path
            )


def _waits_for_queued_call(record: Record, attempt: Attempt) -> bool:
    """Work that has not begun may be cancelled on threads too, and with it the task that waits for it."""
    beside = {task.path: task for task in record.tasks if task.step is attempt.task.step}
    settled = {task for task in beside.values() if task.saved_at and task.saved_at[0] < attempt.at}
    own = {each.task: each for each in attempt.call.attempts if each.parent is attempt}
    for work in attempt.task.definitions():
        index = count()
        for call in (action for action in work.does if isinstance(action, CallAction)):
            tasks = [
                beside.get(task_path(attempt.task.path, each.name, next(index))) for each in call.functions
            ]
            if any(task not in own and task not in settled for task in tasks):
                return True
            unfinished = [own[task] for task in tasks if task in own and own[task].outcome != "returned"]
            if any(each.outcome == "stopped" and _waits_for_queued_call(record, each) for each in unfinished):
                return True
            if unfinished:
                break
    return False


def _check_siblings_finish(call: Call) -> Iterator[Violation]:
    for attempt in call.attempts:
        if attempt.outcome == "stopped":
            path = attempt.task.path
            message = f"{path} was stopped, though nothing had failed."
            yield Violation(
                "interrupt-spares-siblings", "stopped", call.returned_at, message, "finishes", "stopped", path
            )

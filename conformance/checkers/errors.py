"""What a call raises: every error has a cause in the trace, and a failed save is never hidden."""

from collections.abc import Iterator

from ...spec.paths import HANDLER
from ...spec.program import ONE_WRITE_KINDS, programs_in, subgraph_of
from ...spec.trace import (
    CONFLICT,
    KNOWN_ERRORS,
    NODE_TIMED_OUT,
    OUT_OF_STEPS,
    REFUSED,
    SAVER_FAILED,
    STEP_TIMED_OUT,
)
from ..merging import States, find_conflict
from ..record import Attempt, Call, Record
from ..violation import Violation
from .failures import is_fatal


def check(record: Record, states: States) -> Iterator[Violation]:
    yield from _check_listings(record)
    for call in record.calls:
        for attempt in call.attempts:
            if (end := attempt.body) and end.error and end.error not in KNOWN_ERRORS:
                message = (
                    f"The engine raised {end.error} inside {attempt.task.path}.{_detail(record, end.error)}"
                )
                yield Violation(
                    "no-spurious-error",
                    end.error,
                    attempt.until,
                    message,
                    "no error",
                    end.error,
                    attempt.task.path,
                )
            if attempt.task.part == "handler" and not _may_have_failed(record, attempt):
                path = attempt.task.path
                message = f"{path} ran, though nothing in its node had failed."
                yield Violation(
                    "no-spurious-error", "needless handler", attempt.at, message, "no run", "a run", path
                )
        if call.returned.outcome == "raised":
            yield from _check_cause(record, call)
        elif call.returned.outcome == "returned" and call.faults:
            # A subgraph's failed save is part of its node's failure, which a handler or a retry may take.
            absorbed = any(
                subgraph_of(each.task.node) and each.outcome in ("failed", "stopped")
                for each in call.attempts
            )
            if call.had("reject", "lose_ack") and not absorbed:
                message = "A saver call failed, and the call returned as if all were stored."
                yield Violation(
                    "failure-surfaces", "saver error lost", call.returned_at, message, "an error", "returned"
                )


def _check_listings(record: Record) -> Iterator[Violation]:
    for at, history in record.histories:
        for error in (each.error for each in history.snapshots):
            if error and error not in KNOWN_ERRORS:
                message = f"Listing the checkpoints raised {error}."
                yield Violation("no-spurious-error", f"{error} in history", at, message, "no error", error)


def may_conflict(record: Record, at: int) -> bool:
    """Whether tasks of some step had written values that cannot be merged, or may have, unseen."""
    for program in programs_in(record.scenario.program):
        kinds = program.kinds()
        unseen = [write for node in program.nodes if node.cached for write in node.writes]
        if any(write.form == "overwrite" or kinds[write.key] in ONE_WRITE_KINDS for write in unseen):
            return True
    for step in record.steps:
        attempts = [task.last_before(at) for task in step.tasks.values() if task.part == "node"]
        writes = [output.writes for each in attempts if each for output in record.outputs_of(each, at) or ()]
        if step.partial or find_conflict(step.level.kinds, writes):
            return True
    return False


def _may_have_failed(record: Record, handling: Attempt) -> bool:
    """Otherwise the handler has taken an error of the engine's own, and hides it."""
    step = handling.task.step
    node = step.tasks.get(handling.task.path.removesuffix(HANDLER))
    attempts = [each for each in node.attempts if each.at < handling.at] if node else []
    # To the node, its timeout looks like being stopped.
    timed_out = handling.task.node.timeout and any(each.call.had("stall") for each in attempts)
    return step.partial or timed_out or any(each.outcome == "failed" for each in attempts)


def _check_cause(record: Record, call: Call) -> Iterator[Violation]:
    error = call.returned.error
    failed = [
        each
        for each in call.attempts
        if each.end and each.end.outcome == "failed" and each.end.error == error
    ]
    is_fatal_at_top = [
        each for each in call.attempts if each.outcome == "failed" and not each.parent and is_fatal(each)
    ]
    if (failed and is_fatal_at_top) or any(map(_has_no_taker, failed)) or _has_other_cause(record, call):
        return
    handled = [each for each in failed if not each.parent and each.task.node.handler]
    if handled:
        path = handled[0].task.path
        message = f"The error of {path} was raised to the caller, though it has a handler."
        yield Violation(
            "handler-absorbs-error", "raised anyway", call.returned_at, message, "no error", error, path
        )
    else:
        message = (
            f"The call raised ({error}), and nothing in the run gave it cause to.{_detail(record, error)}"
        )
        yield Violation("no-spurious-error", str(error), call.returned_at, message, "no error", error)


def _detail(record: Record, error: str | None) -> str:
    said = record.trace.errors.get(error or "")
    return f" It said {said}." if said else ""


def _has_no_taker(attempt: Attempt) -> bool:
    """A function's error that no caller could absorb may stop its callers instead of passing through them."""
    if attempt.task.part != "function" or attempt is not attempt.task.last_before(attempt.call.returned_at):
        return False
    caller = attempt.parent
    while caller and caller.outcome == "stopped":
        if caller.task.node.handler or any(work.retries for work in caller.task.definitions()):
            return False
        caller = caller.parent
    return caller is None


def _has_other_cause(record: Record, call: Call) -> bool:
    request, error = call.request, call.returned.error
    if error in (NODE_TIMED_OUT, STEP_TIMED_OUT):
        return call.had("stall")
    if error == SAVER_FAILED:
        return call.had("reject", "lose_ack")
    if error == REFUSED:
        return request.bare and len(call.pending) > 1
    if error == CONFLICT:
        # An update that names no node is ambiguous after a parallel step.
        return (request.kind == "update" and request.as_node is None) or may_conflict(
            record, call.returned_at
        )
    if request.kind == "update":
        ends = record.trace.events[call.at : call.returned_at]
        return any(getattr(event, "error", None) == error for event in ends)
    # The progress checker judges the limit.
    return error == OUT_OF_STEPS

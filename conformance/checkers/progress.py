"""A call ends: by itself, at its recursion limit, or when it is told to stop."""

from collections import Counter
from collections.abc import Iterator

from ...spec.paths import is_within
from ...spec.program import programs_in, subgraph_of
from ...spec.trace import OUT_OF_STEPS, Asked, Ended
from ..merging import States
from ..record import Attempt, Call, Record, Step
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    limit = record.scenario.recursion_limit
    for call in record.calls:
        if call.returned.outcome == "hung":
            message = "The call never ended, though nothing was holding it up."
            yield Violation("termination", "hung", call.returned_at, message, "an end", "a hang")
        if len(call.attempts) > limit + 2 or call.faults or call.returned.error == OUT_OF_STEPS:
            began = _steps_begun(call)
            yield from _check_limit(record, call, began)
            yield from _check_stop(call, [at for step, at in began.items() if not step.scope])
            yield from _check_drain(call)
        if "cancel-reason" in record.scenario.spellings:
            yield from _check_reason(call)


def unsaved_under_drain(call: Call) -> Iterator[Attempt]:
    """The attempts whose subgraph saves nothing and had begun, if the call was drained."""
    if call.had("drain"):
        owners = dict.fromkeys(each.parent for each in call.attempts if each.task.part == "node")
        for owner in filter(None, owners):
            if (child := subgraph_of(owner.task.node)) and child.memory == "none":
                yield owner


def _check_drain(call: Call) -> Iterator[Violation]:
    for attempt in unsaved_under_drain(call):
        path = attempt.task.path
        # Such a subgraph cannot ask or pause, but its node can.
        askers = (event.who.task for _, event in call.dialogue if isinstance(event, Asked))
        if attempt.outcome == "interrupted" and not any(
            each == path or is_within(each, path) for each in askers
        ):
            message = f"A drain stopped the subgraph in {path}, which has nowhere to save its work."
            yield Violation(
                "drain-loses-no-work", "stopped", attempt.until, message, "finishes", "stopped", path
            )


def stopped_by_cancel(call: Call) -> list[Ended]:
    """The bodies and routers that the caller's cancel stopped, if nothing else can have stopped them."""
    if {fault for _, fault in call.faults} != {"cancel"} or any(
        each.outcome == "failed" for each in call.attempts
    ):
        return []
    return [each.end for each in call.attempts if each.end and each.outcome == "stopped"]


def _check_reason(call: Call) -> Iterator[Violation]:
    for end in stopped_by_cancel(call):
        if not end.told:
            path = end.who.task
            message = f"{path} was stopped by the caller's cancel, and was not told its reason."
            yield Violation(
                "cancel-reason-passed-on", "not told", call.returned_at, message, "told", "not told", path
            )


def _steps_begun(call: Call) -> dict[Step, int]:
    began: dict[Step, int] = {}
    for attempt in call.attempts:
        began.setdefault(attempt.task.step, attempt.at)
    return began


def _check_limit(record: Record, call: Call, began: dict[Step, int]) -> Iterator[Violation]:
    limit = record.scenario.recursion_limit
    top = [at for step, at in began.items() if not step.scope]
    if len(top) > limit + 2:
        message = f"The call made more steps than its recursion limit of {limit} allows."
        yield Violation("recursion-limit", "overrun", top[limit + 2], message, limit, len(top))
    if call.returned.error != OUT_OF_STEPS:
        return
    # A resume may spend a step on START, and another on tasks that had all finished before.
    most = max(Counter(step.scope for step in began).values(), default=0)
    hidden = any(node.cached for program in programs_in(record.scenario.program) for node in program.nodes)
    if most < limit - 1 and not hidden:
        message = f"The call hit its recursion limit of {limit} after {most} steps."
        yield Violation("recursion-limit", "too early", call.returned_at, message, limit, most)


def _check_stop(call: Call, top: list[int]) -> Iterator[Violation]:
    for told_at, fault in call.faults:
        later = [at for at in top if at > told_at]
        if fault in ("cancel", "drain") and len(later) > 1:
            message = f"The run went on for {len(later)} more steps after a {fault}."
            yield Violation("stop-is-honoured", fault, later[1], message, "stops", "goes on")

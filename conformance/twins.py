"""Compares a run with a twin that has to end the same, op by op."""

from typing import Any

from ..spec.features import features_of
from ..spec.program import programs_in
from ..spec.trace import CONFLICT, FAULT_ERRORS, OUT_OF_STEPS, Snapshot
from ..spec.values import lasting
from .checkers.breakpoints import names_any
from .record import Call, Record
from .variations import WRAPPER, travels_in_time
from .violation import Violation


def compare_twins(clause: str, run: Record, twin: Record, until: int) -> Violation | None:
    """The first op, settled before event `until`, after which the two differ."""
    theirs = {call.op: call for call in twin.calls}
    for call in {call.op: call for call in run.calls}.values():
        other = theirs.get(call.op)
        if other is None or call.until >= until or other.until >= twin.horizon:
            return None
        # A limit counts steps from the start of a call, and twins may cut a run into other calls.
        if clause not in _SAME_STEPS and (_met_limit(call) or _met_limit(other)):
            return None
        # Only the top level merges an open step's writes, to show them, and so meets their conflict early.
        if clause == "same-nested" and call.returned.error == CONFLICT and other.state and other.state.next:
            return None
        expected, observed = _ending(clause, twin, other), _ending(clause, run, call)
        if clause == "same-nested" and other.state and other.state.next:
            # The outer state shows nothing of a subgraph that is still running.
            expected.pop("values", None)
            observed.pop("values", None)
        if expected != observed:
            aspect = next(aspect for aspect in observed if expected.get(aspect) != observed[aspect])
            message = f"After op {call.op + 1} of the script, this run and its twin differ in their {aspect}."
            return Violation(clause, aspect, call.until, message, expected.get(aspect), observed[aspect])
        # Which siblings finish beside an error is a race.
        if call.returned.outcome != "returned" and any(each.outcome == "failed" for each in call.attempts):
            return None
    return None


_SAME_STEPS = frozenset(
    {"order-independence", "same-on-threads", "same-any-durability", "same-with-delta", "same-streamed"}
)
_RESHAPED = frozenset({"same-nested", "same-with-idle-sibling"})


def _met_limit(call: Call) -> bool:
    """A subgraph's limit may end in a handler, and never reach the caller."""
    ends = (call.returned, *(attempt.end for attempt in call.attempts))
    return any(end and end.error == OUT_OF_STEPS for end in ends)


def _ending(clause: str, record: Record, call: Call) -> dict[str, Any]:
    ending: dict[str, Any] = {"outcome": call.returned.outcome}
    if call.returned.outcome != "returned":
        return ending
    kinds = record.scenario.program.kinds()
    if call.state is None:
        # With no saver there is only the result, and only `invoke` gives one.
        return (
            ending
            if clause == "same-streamed"
            else ending | {"values": lasting(kinds, call.returned.values or {})}
        )
    state = call.state
    prefix = (
        f"{WRAPPER}|" if clause == "same-nested" and record.scenario.program.nodes[0].name == WRAPPER else ""
    )
    ending["questions"] = [question.text.removeprefix(prefix) for question in state.questions]
    if clause not in _RESHAPED:
        return ending | {"values": state.values, "next": list(state.next)}
    return ending | {"values": lasting(kinds, state.values)}


def recoverable_until(run: Record) -> int:
    """The event up to which a run with faults has to match the run without them."""
    scenario = run.scenario
    used = features_of(scenario)
    if "untracked" in used or travels_in_time(scenario):
        return 0
    for call in run.calls:
        if not call.faults:
            continue
        request, returned = call.request, call.returned
        stopped = returned.outcome != "returned"
        if (
            _handler_took_a_fault(call)
            or (stopped and (not scenario.recovers or scenario.saver == "none" or request.kind == "update"))
            # The caller cannot tell from the state whether its Command was stored.
            or (stopped and request.kind == "resume" and bool(request.values or request.goto))
            # A subgraph's own thread is outside the parent's checkpoint, so it is written at least once.
            or ("thread-memory" in used and call.had("crash", "reject", "lose_ack", "cancel"))
            or (stopped and call.state is not None and _may_pass_breakpoint(run, call.state))
            # An interrupt outranks a drain, so the caller never hears that a subgraph was stopped short.
            or (not stopped and call.had("drain") and "subgraph" in used)
            or bool(call.before.error or (call.state and call.state.error))
            # The program's own error ends the op, and the fault has decided how far the step got.
            or (returned.outcome == "raised" and returned.error not in FAULT_ERRORS)
        ):
            return call.at
    return run.horizon


def _handler_took_a_fault(call: Call) -> bool:
    """The handler's result then stands where the twin has the node's own."""
    return any(
        attempt.task.part == "node"
        and attempt.task.node.handler
        and (
            (attempt.end and attempt.end.error in FAULT_ERRORS)
            or (attempt.outcome != "interrupted" and call.had("stall"))
        )
        for attempt in call.attempts
    )


def _may_pass_breakpoint(run: Record, state: Snapshot) -> bool:
    """A resume passes the breakpoint that it starts at, which puts the caller one op ahead of its twin."""
    program, *below = programs_in(run.scenario.program)
    return bool(
        program.interrupt_after
        or names_any(program.interrupt_before, state.next)
        or any(each.interrupt_before or each.interrupt_after for each in below)
    )

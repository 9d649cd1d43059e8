"""Side effects that a run carried out twice."""

from collections.abc import Iterator

from ...simulator.application.run import Run
from ...simulator.application.schedule import ABANDON, CANCEL, CRASH, FAIL, KINDS, Move
from ...simulator.traffic.ledger import Effect, Repeat
from .differences import shortened
from .problems import Problem

_NOUNS = {"tool": "The tool call", "http": "The request", "store": "The write"}
_FAULTS = {CRASH: "a crash", FAIL: "a failure", CANCEL: "a cancellation", "cut": "a broken connection"}
_REMEDIES = {
    "tool": "have it send an idempotency key that stays the same",
    "http": "send an Idempotency-Key header that stays the same",
    "store": "put it under a key that stays the same",
}
_EFFECTS_SHOWN = 8


def repeated_effects(run: Run) -> Iterator[Problem]:
    faults = run.faults
    if any(move.action == ABANDON for move in faults):
        # What the next turn does again, it was asked to do.
        return
    # A receiver that drops repeats excuses those that a fault forces, and no others.
    repeats = [each for each in run.ledger.repeats() if not (faults and each.absorbed)]
    for repeat in {each.again.name: each for each in reversed(repeats)}.values():
        yield _problem(run, repeat, faults)


def _problem(run: Run, repeat: Repeat, faults: list[Move]) -> Problem:
    first, again = repeat.first, repeat.again
    by = " and by ".join(dict.fromkeys(each.caller.task or "the application" for each in (first, again)))
    what = f"{_NOUNS[again.kind]} {again.name} is carried out twice by {by}"
    if_harmless = f"If a repeat does no harm, give --idempotent {again.name.rpartition(' ')[2]}."
    if faults:
        clause, message = "graph-effect-recovery", f"{what}, after {' and '.join(map(_point, faults))}."
        advice = f"A task that has not been saved runs again, so {_REMEDIES[again.kind]}. {if_harmless}"
    else:
        clause, message = "graph-effect", f"{what}, with no fault."
        advice = f"{_cause(run, repeat)} {if_harmless}"
    # A tool and the requests inside it make one finding.
    *_, outermost = again, *again.outer_calls()
    return Problem(
        clause, frozenset({f"effect {outermost.name}"}), message, _listing(run, repeat), advice=advice
    )


def _point(fault: Move) -> str:
    gate = fault.gate
    when = "as" if gate.kind in ("written", "saved", "http") else "just before"
    what = _FAULTS.get(fault.action, f"a {fault.action}")
    return f"{what} {when} {gate.task or 'the graph'} {KINDS[gate.kind].wording}"


def _cause(run: Run, repeat: Repeat) -> str:
    first, again = repeat.first.caller, repeat.again.caller
    if first.visit != again.visit or first.execution == again.execution:
        return "The model asked for it once: both have the same tool call id."
    outcome = next((each.outcome for each in run.attempts if each.began == first.execution), None)
    if outcome == "failed":
        return (
            f"{first.task} failed after it, and was tried again from its start. Move it to a node of its own."
        )
    return (
        f"After each interrupt, {first.task} runs again from its start. "
        "Ask every question before the first effect, or move the effect to a node or @task of its own."
    )


def _listing(run: Run, repeat: Repeat) -> tuple[tuple[str, str], ...]:
    """The effects of that name, from the first of the two."""
    alike = [each for each in run.ledger.effects if each.name == repeat.again.name]
    start = alike.index(repeat.first)
    listed = dict.fromkeys([*alike[start : start + _EFFECTS_SHOWN], repeat.again])
    return tuple((_label(each, alike), shortened(each.arguments)) for each in listed)


def _label(effect: Effect, alike: list[Effect]) -> str:
    again = f", repeats {alike.index(effect.repeats) + 1}" if effect.repeats else ""
    return f"call {alike.index(effect) + 1}{again}"

"""What each step did to the state."""

from typing import Any, NamedTuple, cast

from attrs import define

from ...conformance.merging import States
from ...conformance.record import Attempt, Call, Record, Step
from ...spec.values import Values
from ..story.lines import step_name
from ..story.wording import clipped, literal, plain

_MAX_KEYS = 40


class Change(NamedTuple):
    key: str
    before: str
    # Empty if it stayed as it was.
    after: str


@define(eq=False)
class Transition:
    title: str
    before: Values | None
    after: Values | None = None
    # Where `after` was seen.
    witness: str = ""

    def changes(self) -> list[Change]:
        """The keys that changed come first."""
        before = self.before or {}
        after = before if self.after is None else self.after
        unknown = self.before is None
        changes = [
            Change(
                plain(key),
                "?" if unknown else _shown(before.get(key)),
                _became(before.get(key), after.get(key)),
            )
            for key in sorted({*before, *after})
        ]
        return sorted(changes, key=lambda change: not change.after)[:_MAX_KEYS]


def find_transitions(record: Record) -> dict[Attempt | Call, Transition]:
    """Each call's own, and for each attempt that of the step it belongs to."""
    states = States(record)
    outputs = {step.previous: step.shown.values for step in record.steps if step.shown}
    found: dict[Attempt | Call, Transition] = {}
    for call in record.calls:
        seen = call.state.values if call.state and not call.state.error else call.returned.values
        witness = "up to get_state" if call.state else "up to the call's result"
        before = None if call.before.error else call.before.values
        found[call] = Transition(f"call {call.number + 1}", before, seen, witness)
        # The steps of the outermost graph (None) and of each run of a subgraph, in order.
        runs: dict[Attempt | None, dict[Step, list[Attempt]]] = {}
        for attempt in call.attempts:
            if attempt.task.part != "function":
                runs.setdefault(attempt.parent, {}).setdefault(attempt.task.step, []).append(attempt)
        for owner, steps in runs.items():
            after, source = (None, "") if owner else (seen, witness)
            for step, attempts in reversed(steps.items()):
                # The step may have closed in another call, which says nothing about this one.
                if after is None and owner and step in outputs and attempts[-1].outcome == "returned":
                    after, source = outputs[step], "up to the subgraph's result"
                read = next((each.read for each in attempts if each.task.is_pulled), None)
                began = states.at(step, attempts[0].at) if read is None else read
                found |= dict.fromkeys(attempts, Transition(step_name(attempts[0]), began, after, source))
                after = began
                source = "worked out from the writes" if read is None else "up to the next step's read"
        for attempt in call.attempts:
            if attempt not in found:
                found[attempt] = found.get(attempt.parent or call, found[call])
    return found


def _shown(value: Any) -> str:
    return "empty" if value is None else clipped(literal(value), 400)


def _became(before: Any, after: Any) -> str:
    if before == after:
        return ""
    if isinstance(before, list) and isinstance(after, list):
        old, new = cast(list[Any], before), cast(list[Any], after)
        if new[: len(old)] == old:
            return f"+ {_shown(new[len(old) :])}"
    return _shown(after)

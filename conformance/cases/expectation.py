"""What a directed case expects of each call, and how a run is held to it.

A write is a token that ends in a hash, so a case names only its writer: `log="a b"` is a list with
a's token and then b's. `a b+c d` leaves open the order of b and c, which share a step; only the
cases of `merge-order` fix it. The caller's own values are `input0`, `update1` and `edit1`, numbered
by their place in the script.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, TypedDict, cast

from attrs import field, frozen

from ...spec.schedule import Case
from ...spec.trace import Answered, Asked
from ..record import Call, Record
from ..violation import Violation

State = dict[str, str]
_SYMPTOM = "case: "


class Expected(TypedDict, total=False):
    """Of one call. What is left out is not checked, but for `ends`, which is then "returned"."""

    # "returned", "crashed", "cancelled", "drained", or the kind of error that was raised.
    ends: str
    # Each try at a task, in the order that they began.
    ran: str
    # The tries that were cut off.
    stopped: str
    # What some tasks, and their routers, read on their last try.
    read: dict[str, State]
    routed: dict[str, State]
    # The questions that the call reports, and the answers that tasks were given.
    asks: str
    told: str
    # The state afterwards or, with no saver, the result.
    state: State
    next: str
    waiting: str
    # The values of the checkpoints, oldest first and without repeats, when next they are listed.
    history: list[State]
    # What the streams showed. `updates` has the writes, and `reported` the names, of the updates stream.
    values: list[State]
    updates: str
    reported: str
    custom: str
    tasks: str
    checkpoints: list[State]


@frozen(eq=False)
class Directed:
    clause: str
    title: str
    case: Case
    calls: tuple[Expected, ...]
    # The fields that an engine's profile must have for the case to be about it.
    variant: dict[str, object] = field(factory=dict[str, object])
    # Another course that the spec allows just as well.
    or_else: tuple[Expected, ...] = ()

    def check(self, record: Record) -> Violation | None:
        """The first thing about the run that is not as written."""
        if not self._was_staged(record) or (self.or_else and not self._compare(record, self.or_else)):
            return None
        return self._compare(record, self.calls)

    def _was_staged(self, record: Record) -> bool:
        """Engines may save at other moments, and a fault that struck somewhere else has another outcome."""
        planned, made = self.case.schedule, record.trace.moves
        return all(
            move in made and set(planned[:place]) <= set(made[: made.index(move)])
            for place, move in enumerate(planned)
            if move.action != "release"
        )

    def _compare(self, record: Record, calls: tuple[Expected, ...]) -> Violation | None:
        for call, expected in zip(record.calls, calls, strict=False):
            observed = _account(record, call)
            for aspect, wanted in {"ends": "returned", **expected}.items():
                seen = observed[aspect]
                if aspect in ("read", "routed"):
                    seen = {task: seen.get(task) for task in cast(State, wanted)}
                if not _fits(wanted, seen):
                    return self._violation(call, aspect, wanted, seen)
        if len(record.calls) != len(calls):
            return self._violation(record.calls[-1], "calls", len(calls), len(record.calls))
        return None

    def _violation(self, call: Call, aspect: str, wanted: object, seen: object) -> Violation:
        message = (
            f"In call {call.number + 1} of the case '{self.title}', `{aspect}` is {seen!r}, not {wanted!r}."
        )
        return Violation(self.clause, _SYMPTOM + self.title, call.until, message, wanted, seen)


def is_written_out(symptom: str) -> bool:
    """Whether only a case's own expected values show the violation, so that no other run can."""
    return symptom.startswith(_SYMPTOM)


def _fits(wanted: Any, seen: Any) -> bool:
    if type(wanted) is not type(seen):
        return False
    if isinstance(wanted, str):
        words = iter(seen.split())
        groups = [sorted(group.split("+")) for group in wanted.split()]
        return all(group == sorted(next(words, "") for _ in group) for group in groups) and not any(words)
    if isinstance(wanted, dict):
        keys = cast(State, wanted).keys()
        return keys == seen.keys() and all(_fits(wanted[key], seen[key]) for key in keys)
    return len(wanted) == len(seen) and all(map(_fits, wanted, seen))


def _account(record: Record, call: Call) -> dict[str, Any]:
    returned, state, attempts = call.returned, call.state, call.attempts
    listed = next((history.snapshots for at, history in record.histories if at > call.at), ())
    answers = (event for _, event in call.dialogue if isinstance(event, Answered))
    asked = (event.question for _, event in call.dialogue if isinstance(event, Asked))
    reported = returned.questions
    updates = [each for each in call.chunks if each.mode == "updates" and not each.is_of_function]
    return {
        "ends": returned.error or returned.outcome,
        "ran": " ".join(each.task.path for each in attempts),
        "stopped": " ".join(each.task.path for each in attempts if each.outcome == "stopped"),
        "read": {each.task.path: _writers(each.read) for each in attempts},
        "routed": {each.task.path: _writers(each.router_read or {}) for each in attempts},
        "asks": " ".join(asked if reported is None else (question.text for question in reported)),
        "told": " ".join(f"{each.question}={each.answer}" for each in answers),
        "state": _writers(state.values if state else returned.values or {}),
        "next": " ".join(state.next if state else ()),
        "waiting": " ".join(question.text for question in (state.questions if state else ())),
        "history": _distinct(each.values for each in reversed(listed)),
        "values": _distinct(each.data for each in call.chunks if each.mode == "values"),
        "updates": " ".join(_words(list(each.data.values())) for each in updates),
        "reported": " ".join(str(each.name) for each in updates),
        "custom": _words([each.data for each in call.chunks if each.mode == "custom"]),
        "tasks": " ".join(f"{each.name}:{each.data}" for each in call.chunks if each.mode == "tasks"),
        "checkpoints": _distinct(each.data for each in call.chunks if each.mode == "checkpoints"),
    }


def _distinct(states: Iterator[dict[str, Any]]) -> list[State]:
    return [state for state, _ in groupby(map(_writers, states)) if state]


def _writers(values: dict[str, Any]) -> State:
    return {key: _words(value) for key, value in values.items()}


def _words(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_words, cast(list[Any], value)))
    return re.sub(r"\.[0-9a-f]{6}$", "", str(value))

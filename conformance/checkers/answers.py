"""Each answer reaches the question it was sent for, only that one, and is not lost."""

from collections.abc import Iterator
from typing import Any

from ...spec.trace import Answered, Asked, Question
from ..merging import States
from ..record import Call, Record
from ..violation import Violation

# A question is one text at one checkpoint: a loop asks the same text anew at the next.
_Asking = tuple[int, str]


class _Ledger:
    def __init__(self) -> None:
        self.last_asked: dict[str, _Asking] = {}
        # Where each question that the caller has been shown was asked.
        self.shown: dict[Question, _Asking] = {}
        # Sent in this call, and not used yet.
        self.owed: dict[_Asking, Any] = {}
        # Used, in a call that stored it or is still going on.
        self.kept: dict[_Asking, Any] = {}
        # Those of them that this call was the first to use.
        self.used: list[_Asking] = []
        # Everything ever sent for a question. A fault may or may not have lost it.
        self.sent: dict[_Asking, list[Any]] = {}


def check(record: Record, states: States) -> Iterator[Violation]:
    ledger = _Ledger()
    for call in record.calls:
        if call.request.kind == "fork":
            # A fork asks afresh, though a fault may yet take the thread back to where it was.
            ledger.kept.clear()
        for question in call.pending:
            if question not in ledger.shown and question.text in ledger.last_asked:
                ledger.shown[question] = ledger.last_asked[question.text]
        if call.dialogue or call.request.replies:
            yield from _check_call(call, ledger)


def _check_call(call: Call, ledger: _Ledger) -> Iterator[Violation]:
    request = call.request
    ambiguous = request.bare and len(call.pending) > 1
    stale: list[Any] = []
    ledger.owed, ledger.used = {}, []
    for question, value in () if ambiguous else request.replies:
        if question in call.pending and question in ledger.shown:
            asking = ledger.shown[question]
            ledger.sent.setdefault(asking, []).append(value)
            ledger.owed[asking] = value
        else:
            stale.append(value)
    for at, event in call.dialogue:
        asking = (event.who.checkpoint, event.question)
        if isinstance(event, Asked):
            yield from _check_asked(at, event, asking, ledger)
            ledger.last_asked[event.question] = asking
            continue
        yield from _check_answered(at, event, asking, ledger, stale)
        ledger.owed.pop(asking, None)
        if asking not in ledger.kept:
            ledger.kept[asking] = event.answer
            ledger.used.append(asking)
    if call.returned.outcome != "returned" or call.had("reject", "lose_ack", "stall"):
        for asking in ledger.used:
            del ledger.kept[asking]


def _check_asked(at: int, event: Asked, asking: _Asking, ledger: _Ledger) -> Iterator[Violation]:
    task = event.who.task
    if asking in ledger.kept:
        message = f"{event.question} was asked again after it had been answered."
        symptom = "asked again on a retry" if asking in ledger.used else "asked again on a resume"
        yield Violation("answer-kept", symptom, at, message, ledger.kept[asking], "asked again", task)
    elif asking in ledger.owed:
        message = f"{event.question} did not get the answer that this call sent for it."
        yield Violation(
            "answer-reaches-its-question",
            "not delivered",
            at,
            message,
            ledger.owed[asking],
            "asked again",
            task,
        )


def _check_answered(
    at: int, event: Answered, asking: _Asking, ledger: _Ledger, stale: list[Any]
) -> Iterator[Violation]:
    sent = ledger.sent.get(asking, [])
    if event.answer in sent:
        return
    evidence = sent[-1] if sent else "no answer", event.answer, event.who.task
    if event.answer in stale:
        message = f"{event.question} was given an old answer that the caller sent again."
        yield Violation("stale-answer-ignored", "taken", at, message, *evidence)
    else:
        message = f"{event.question} was given an answer that was sent for another question."
        yield Violation("answer-reaches-its-question", "wrong question", at, message, *evidence)

"""A finding, told as plain text."""

import textwrap
from collections.abc import Iterator

from ...simulator.application.calls_out import FAKE_REPLIES
from ...simulator.application.run import Event, Run
from ...simulator.application.schedule import (
    ABANDON,
    CANCEL,
    CRASH,
    FAIL,
    HOLD,
    KINDS,
    RELEASE,
    SAVE_KINDS,
    Case,
    Label,
    Move,
)
from ...spec.errors import printable
from .clauses import clause_named
from .differences import shown
from .problems import Problem

WIDTH = 110
_RUN_LINES = 28
_FAULTS = {
    FAIL: "it raises a ConnectionError",
    CANCEL: "the caller cancels",
    ABANDON: "the caller cancels, and gives up this turn",
    CRASH: "the process dies",
    "cut": "the connection breaks half-way",
}
_CALLS = {
    "input": "the caller sends input",
    "input again": "the input was not stored, so the caller sends it again",
    "resume": "the caller resumes",
}
_ENDINGS = {"interrupted": "stops at an interrupt", "stopped": "is cancelled"}


def tell(problem: Problem, case: Case, run: Run) -> str:
    """All but the heading. `run` is a watched run of `case`."""
    lines = _wrapped(problem.message)
    width = max((len(label) for label, _ in problem.evidence), default=0)
    for label, text in problem.evidence:
        lines += _wrapped(text, f"  {label:<{width}}  ")
    if problem.traceback:
        lines += ["", *(f"  {line}" for line in problem.traceback.split("\n"))]
    if case.moves or case.choices:
        lines += ["", "The run (* departs from the plain one):", *_bounded(list(_timeline(case, run)))]
    lines += ["", *_wrapped(problem.advice or clause_named(problem.clause).reason)]
    return "\n".join(map(printable, lines))


def _wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def _timeline(case: Case, run: Run) -> Iterator[tuple[bool, str]]:
    moved = {move.gate: move.action for move in case.moves if not move.is_fault}
    if replies := dict(case.choices).get(FAKE_REPLIES):
        yield True, f"the fake models give set {replies} of their replies"
    for event in run.events:
        if event.what == "gate":
            label: Label = event.detail
            if action := moved.get(label):
                yield True, f"{_passing(label, run)}, {'early' if action == RELEASE else 'late'}"
            elif label.kind not in SAVE_KINDS:
                yield False, _passing(label, run)
        elif event.what == "fault":
            move: Move = event.detail[0]
            when = "as" if move.gate.kind in ("written", "saved") else "just before"
            blow = _FAULTS.get(move.action, f"it gets a {move.action}")
            late = ", late" if moved.get(move.gate) == HOLD else ""
            yield (
                True,
                f"{when} {_passing(move.gate, run)}{late}, {blow}",
            )
        elif event.what == "answer":
            yield (
                any(key != FAKE_REPLIES for key, _ in case.choices),
                f"the caller answers {event.task} with {shown(event.detail, 80)}",
            )
        elif text := _other(event):
            yield False, text


def _other(event: Event) -> str | None:
    if event.what == "ended":
        attempt, error = event.detail
        ending = (
            f"fails with {type(error).__name__}"
            if attempt.outcome == "failed"
            else _ENDINGS.get(attempt.outcome)
        )
        return ending and f"{event.task} {ending}"
    return (
        _CALLS.get(event.detail)
        if event.what == "call"
        else "a timeout ends"
        if event.what == "timeout"
        else None
    )


def _passing(label: Label, run: Run) -> str:
    place = run.places.get(label)
    return f"{label.task or 'the graph'} {KINDS[label.kind].wording}{f' ({place})' if place else ''}"


def _bounded(lines: list[tuple[bool, str]]) -> Iterator[str]:
    """The lines nearest to a departure or to the end."""
    centres = [*[at for at, (marked, _) in enumerate(lines) if marked][:_RUN_LINES], len(lines) - 1]
    by_distance = sorted(range(len(lines)), key=lambda at: min(abs(at - centre) for centre in centres))
    previous = -1
    for at in sorted(by_distance[:_RUN_LINES]):
        if at > previous + 1:
            yield f"    … {at - previous - 1:,} more"
        yield f"  {'*' if lines[at][0] else ' '} {lines[at][1]}"
        previous = at
    if previous < len(lines) - 1:
        yield f"    … {len(lines) - 1 - previous:,} more"

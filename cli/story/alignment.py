"""Sets a run beside its good run, and finds the first line at which the two part.

Lines pair up by the caller's op, the task's path and how often it has run. Engines differ harmlessly
in checkpoint ids, step numbers, saver calls and finish order, so none of those takes part.
"""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from attrs import define

from ...conformance import Violation
from ...conformance.variations import WRAPPER
from ...spec.trace import FAULT_ERRORS
from .lines import Line, Run

_RECOVERY_CLAUSES = ("recovery", "retry-like-resume")


@define(eq=False)
class Row:
    """At least one of its two sides is there."""

    bad: Line | None
    good: Line | None = None
    # The facts in which they differ, where that can matter.
    differences: tuple[str, ...] = ()

    @property
    def line(self) -> Line:
        line = self.bad or self.good
        assert line is not None
        return line


def align(bad: Run, good: Run, violation: Violation, *, is_twin: bool) -> list[Row]:
    recovers = violation.clause in _RECOVERY_CLAUSES
    wrapped = violation.clause == "same-nested"
    ours = _keyed(_final_tries(bad.lines) if recovers else bad.lines, "")
    theirs = _keyed(_final_tries(good.lines) if recovers else good.lines, f"{WRAPPER}|" if wrapped else "")
    rows = _interleave(bad, good, {line: theirs[key] for key, line in ours.items() if key in theirs})
    compared = {*ours.values(), *theirs.values()}
    # Recovery cuts a run into other calls.
    for run in () if recovers else (bad, good):
        _count_turns(run)
    scaffolding = _node_names(good) - _node_names(bad)
    for row in rows:
        line = row.line
        added = line.attempt is not None and line.subject in scaffolding
        if line in compared and not added and _matters(line, violation, is_twin=is_twin):
            row.differences = _differences(row, wrapped=wrapped)
            if row.bad and row.good and row.bad.turn != row.good.turn:
                row.differences += ("superstep",)
    return rows


def find_culprit(rows: list[Row], bad: Run, violation: Violation) -> Row:
    """The row that shows the violation."""
    line = bad.line_at[min(violation.at, len(bad.line_at) - 1)]
    of_call = [row for row in rows if row.bad and row.bad.call is line.call]
    for row in of_call:
        if row.line.kind == "stream" and violation.clause == f"stream-{row.line.subject}":
            return row
    own = next((row for row in of_call if row.bad is line), of_call[-1])
    if line.kind == "state" and not own.differences:
        # Whatever is judged over a whole call is reported at its last event.
        return next((row for row in reversed(of_call) if row.differences), own)
    return own


def _interleave(bad: Run, good: Run, partners: dict[Line, Line]) -> list[Row]:
    """In the bad run's order. A line that only the good run has goes before the next one that both have."""
    paired = set(partners.values())
    ahead: dict[Line | None, list[Row]] = {}
    waiting: list[Row] = []
    for line in good.lines:
        if line in paired:
            ahead[line], waiting = waiting, []
        else:
            waiting.append(Row(None, line))
    rows: list[Row] = []
    for line in bad.lines:
        partner = partners.get(line)
        rows += [*ahead.get(partner, ()), Row(line, partner)]
    return rows + waiting


def _node_names(run: Run) -> set[str]:
    return {node.name for node in run.record.scenario.program.nodes}


def _count_turns(run: Run) -> None:
    steps: dict[object, dict[object, int]] = {}
    for line in run.lines:
        if line.kind == "task" and (attempt := line.attempt) and attempt.task.part != "function":
            earlier = steps.setdefault(attempt.parent or line.call, {})
            line.turn = earlier.setdefault(attempt.task.step, len(earlier))


def _name(line: Line, prefix: str = "") -> Hashable:
    subject = "" if line.kind in ("call", "result") else line.subject.removeprefix(prefix)
    return line.call.op, line.kind, subject


def _keyed(lines: list[Line], prefix: str) -> dict[Hashable, Line]:
    seen: Counter[Hashable] = Counter()
    keyed: dict[Hashable, Line] = {}
    for line in lines:
        name = _name(line, prefix)
        keyed[name, seen[name]] = line
        seen[name] += 1
    return keyed


def _final_tries(lines: list[Line]) -> list[Line]:
    """Without the faults and what they undid, since a run that recovers is allowed those."""
    kept: dict[Hashable, Line] = {}
    for line in lines:
        undone = line.outcome == "stopped" or line.error in FAULT_ERRORS
        if not undone and line.kind != "fault" and not (line.kind == "call" and line.call.recovery):
            kept[_name(line), line.superstep] = line
    return sorted(kept.values(), key=lambda line: line.until)


def _matters(line: Line, violation: Violation, *, is_twin: bool) -> bool:
    if line.kind == "stream":
        return violation.clause in (f"stream-{line.subject}", "deterministic-replay")
    if line.kind == "history":
        return line.at == violation.at
    if line.kind in ("result", "state") and is_twin and violation.clause != "deterministic-replay":
        # A twin may end a call otherwise by design, and the earlier endings were found to be alike.
        return line.call.until >= violation.at
    return line.kind not in ("fault", "save", "evict")


def _differences(row: Row, *, wrapped: bool) -> tuple[str, ...]:
    if row.bad is None or row.good is None:
        # Whether a task that was stopped had started at all is a race.
        return () if row.line.outcome == "stopped" else ("presence",)
    ours, theirs = row.bad.facts, row.good.facts
    return tuple(
        name
        for name, fact in ours.items()
        if name in theirs
        and fact != theirs[name]
        and not (wrapped and _same_inside(name, fact, theirs[name]))
    )


def _same_inside(name: str, ours: Any, theirs: Any) -> bool:
    """From outside a subgraph, only the node around it is `next`, and its questions carry that name."""
    return name == "next" or repr(ours) == repr(theirs).replace(f"{WRAPPER}|", "")

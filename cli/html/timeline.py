"""A run as lanes of bars and marks. Time is the order of events, since the clock is virtual."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from ...spec.paths import CALLER, scope_of
from ...spec.schedule import SAVER_GATES
from ...spec.trace import Answered, Asked, Called, Chunk, Emitted, Event, Faulted, Saved
from ..story import Line, Row, Run
from ..story.wording import clipped, literal, plain, saver_call

# No task's path starts with a colon.
_CALLER, _STREAM, _FAULTS = ":caller", ":stream", ":faults"
_SAVER, _OVERFLOW = ":checkpointer", ":other tasks"
_FEW_LANES, _MAX_LANES = 8, 40


class Item(NamedTuple):
    """A bar, or a mark if it has no length. `row` is its place in the table of both runs."""

    start: int
    length: int
    style: str
    row: int
    text: str = ""
    tip: str = ""


class Lane(NamedTuple):
    name: str
    is_task: bool
    items: list[Item]


class Axis:
    """One scale for all runs, on which each op of the caller's script starts at the same place."""

    def __init__(self, runs: list[Run]) -> None:
        lengths: dict[int, int] = {}
        for run in runs:
            for op, count in Counter(line.call.op for line in run.line_at).items():
                lengths[op] = max(lengths.get(op, 0), count + 1)
        ops = sorted(lengths)
        *starts, self.length = accumulate((lengths[op] for op in ops), initial=0)
        self.starts = dict(zip(ops, starts, strict=True))

    def places(self, run: Run) -> list[int]:
        firsts: dict[int, int] = {}
        return [
            self.starts[line.call.op] + at - firsts.setdefault(line.call.op, at)
            for at, line in enumerate(run.line_at)
        ]


def choose_lanes(runs: list[Run], focus: Line | None) -> list[str]:
    """The same for all runs: tasks in the order they start, each followed by those inside it.

    Where there are too many, those that ran closest to the focus have lanes of their own.
    """
    tasks = [line for run in runs for line in run.line_at if line.kind in ("task", "router")]
    ranks = {path: rank for rank, path in enumerate(dict.fromkeys(line.subject for line in tasks))}
    tasks.sort(key=lambda line: abs(line.until - (focus.until if focus else 0)))
    chosen = list(dict.fromkeys(line.subject for line in tasks))[:_MAX_LANES]

    def lineage(path: str) -> list[int]:
        return [*lineage(scope_of(path)), ranks.get(path, 0)] if path else []

    return sorted(chosen, key=lineage)


def lay_out(run: Run, axis: Axis, paths: list[str], rows: Mapping[Line, int]) -> list[Lane]:
    places = axis.places(run)
    order = (_CALLER, _STREAM, _FAULTS, *paths, _OVERFLOW, _SAVER)
    lanes: dict[str, list[Item]] = {path: [] for path in order}
    for lane, item in (*_bars(run, places, rows), *_marks(run, places, rows)):
        # Writes are also saved for the caller, for START and for tasks that a cache answered.
        lanes.get(lane, lanes[_SAVER if item.style.startswith("writes") else _OVERFLOW]).append(item)
    return [
        Lane(plain(path.removeprefix(":")), not path.startswith(":"), items)
        for path, items in lanes.items()
        # An empty lane shows at a glance that a task of the other run is missing.
        if items or (path in paths and len(paths) <= _FEW_LANES)
    ]


def steps_of(run: Run, axis: Axis, rows: Mapping[Line, int]) -> list[Item]:
    """The supersteps of the outermost graph."""
    places = axis.places(run)
    members: dict[tuple[int, str], list[Line]] = {}
    for line in run.lines:
        if line.attempt and not line.attempt.parent:
            members.setdefault((line.call.number, line.superstep), []).append(line)
    steps: list[Item] = []
    for (_, name), lines in members.items():
        start, end = places[min(line.at for line in lines)], places[max(line.until for line in lines)]
        steps.append(Item(start, end - start + 1, "step", rows[lines[0]], name))
    return steps


def parting_of(run: Run, axis: Axis, row: Row | None) -> int | None:
    """A task that read the same in both runs parts from the other only as it ends."""
    line = next((each for each in (row.bad, row.good) if each in run.lines), None) if row else None
    if row is None or line is None:
        return None
    from_the_start = not line.attempt or {"read", "presence"} & {*row.differences}
    return axis.places(run)[line.at if from_the_start else line.until]


def _bars(run: Run, places: list[int], rows: Mapping[Line, int]) -> Iterator[tuple[str, Item]]:
    for line in run.lines:
        start = places[line.at]
        if line.kind == "call":
            length = places[max(line.call.returned_at, line.at)] - start + 1
            style = "call" if line.call.returned.outcome == "returned" else "call failed"
            yield _CALLER, Item(start, length, style, rows[line], clipped(line.text, 120))
        elif line.kind in ("task", "router"):
            style = f"{line.kind} {line.outcome}"
            yield line.subject, Item(start, places[line.until] - start + 1, style, rows[line])
        elif line.kind in ("state", "history", "evict"):
            yield _CALLER, Item(start, 0, "read", rows[line], tip=line.label)


def _marks(run: Run, places: list[int], rows: Mapping[Line, int]) -> Iterator[tuple[str, Item]]:
    heading = 0
    for at, event in enumerate(run.record.trace.events):
        row = rows.get(run.line_at[at], heading)
        if isinstance(event, Called):
            heading = row
        elif mark := _mark(event):
            lane, style, tip = mark
            yield lane, Item(places[at], 0, style, row, tip=clipped(tip, 200))


def _mark(event: Event) -> tuple[str, str, str] | None:
    match event:
        case Saved():
            style = event.kind if event.acknowledged else f"{event.kind} unacknowledged"
            return (
                event.task if event.kind == "writes" and event.task != CALLER else _SAVER,
                style,
                saver_call(event.kind, event.task),
            )
        case Faulted():
            gate = event.move.gate
            if event.move.action in ("cancel", "drain", "crash", "stall"):
                return _FAULTS, "fault", ""
            return _SAVER if gate.kind in SAVER_GATES else gate.task, "fault", ""
        case Asked():
            return event.who.task, "asked", f"interrupt({event.question!r})"
        case Answered():
            return event.who.task, "answered", f"interrupt({event.question!r}) gave {literal(event.answer)}"
        case Emitted():
            return event.who.task, "chunk", f"streamed {event.payload!r}"
        case Chunk():
            return _STREAM, "chunk", f"{event.mode} {plain(str(event.name))} {literal(event.data)}"
        case _:
            return None

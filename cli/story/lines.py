"""Tells a run line by line: each call, its tasks in the order they ended, and what the caller saw."""

from collections import Counter
from typing import Any, Literal

from attrs import Factory, define

from ...conformance.record import Attempt, Call, Record
from ...spec.paths import path_through
from ...spec.trace import (
    Answered,
    Asked,
    Called,
    Chunk,
    Emitted,
    Ended,
    Event,
    Evicted,
    Faulted,
    HistoryRead,
    Reread,
    Returned,
    Saved,
    Snapshot,
    Started,
    StateRead,
)
from ...spec.values import canonical, lasting
from . import wording
from .wording import literal, plain

Kind = Literal["call", "task", "router", "fault", "save", "stream", "result", "state", "history", "evict"]


@define(eq=False)
class Line:
    kind: Kind
    call: Call
    # Indexes of its first and last event.
    at: int
    until: int
    # A task's path, a stream's mode, or a word for the kind.
    subject: str
    text: str
    # What it means, free of any engine's numbering. Two runs are compared on these.
    facts: dict[str, Any] = Factory(dict[str, Any])
    attempt: Attempt | None = None
    # How a task or a router ended. One that a crash cut off never says.
    outcome: str = ""
    error: str | None = None
    saved: bool = False
    # How many steps of its own graph a task's call had run before it. Set when runs are compared.
    turn: int | None = None

    @property
    def label(self) -> str:
        return plain(f"{self.subject} {self.kind}" if self.kind in ("router", "stream") else self.subject)

    @property
    def superstep(self) -> str:
        """Empty for a line that is not a task's."""
        return step_name(self.attempt) if self.attempt else ""


@define
class Run:
    record: Record
    lines: list[Line]
    # The line that each event belongs to.
    line_at: list[Line]


def step_name(attempt: Attempt) -> str:
    """`step 2.1` is the first step of a subgraph that runs in its parent's second."""
    numbers: list[str] = []
    outer: Attempt | None = attempt
    while outer:
        if outer.task.part != "function":
            numbers.insert(0, str(outer.task.step.number))
        outer = outer.parent
    return f"step {'.'.join(numbers)}"


def tell_run(record: Record) -> Run:
    teller = _Teller(record)
    line_at = [teller.take(at, event) for at, event in enumerate(record.trace.events)]
    return Run(record, teller.lines, line_at)


class _Teller:
    heading: Line

    def __init__(self, record: Record) -> None:
        self.scenario = record.scenario
        self.calls = {call.at: call for call in record.calls}
        self.attempts = {attempt.at: attempt for call in record.calls for attempt in call.attempts}
        self.lines: list[Line] = []
        # Within the current call: each path's latest body, and whatever has not ended yet.
        self.bodies: dict[str, Line] = {}
        self.running: dict[str, Line] = {}
        self.streams: dict[str, Line] = {}
        # A task that has ended, by the checkpoint it ran from. A save of that checkpoint is then late.
        self.overtakers: dict[int, Line] = {}
        self.steps: dict[int | None, int] = {}

    def take(self, at: int, event: Event) -> Line:
        match event:
            case Called():
                return self._called(at, event)
            case Started():
                return self._started(at, event)
            case Ended():
                return self._ended(at, event)
            case Saved():
                return self._saved(at, event)
            case Faulted():
                return self._add("fault", at, "fault", wording.fault_text(event.move))
            case Chunk():
                return self._chunk(at, event)
            case Returned():
                return self._returned(at, event)
            case StateRead():
                text = wording.snapshot_text(event.snapshot)
                return self._add("state", at, "get_state", text, self._shown(event.snapshot))
            case HistoryRead():
                return self._history(at, event)
            case Evicted():
                return self._add("evict", at, "cache", "cleared")
            case _:
                return self._meanwhile(event.who.task, event)

    def _add(self, kind: Kind, at: int, subject: str, text: str, facts: dict[str, Any] | None = None) -> Line:
        self.lines.append(Line(kind, self.heading.call, at, at, subject, text, facts or {}))
        return self.lines[-1]

    def _called(self, at: int, event: Called) -> Line:
        request, call = event.request, self.calls[at]
        answers = [(reply.question.text, reply.value) for reply in request.replies]
        facts = {"kind": request.kind, "input": request.values, "answers": answers}
        text = wording.call_text(request, self.scenario, self.steps)
        self.heading = Line("call", call, at, at, f"call {call.number + 1}", text, facts)
        self.lines.append(self.heading)
        self.bodies, self.streams, self.overtakers = {}, {}, {}
        return self.heading

    def _started(self, at: int, event: Started) -> Line:
        path = event.who.task
        if path in self.running:
            self._cut_off(path, at)
        kind = "router" if event.part == "router" else "task"
        line = Line(kind, self.heading.call, at, at, path, "", {"read": event.read})
        if kind == "task":
            line.attempt = self.attempts.get(at)
            self.bodies[path] = line
        elif path in self.bodies:
            line.attempt = self.bodies[path].attempt
        self.running[path] = line
        return line

    def _meanwhile(self, path: str, event: Event) -> Line:
        if (line := self.running.get(path)) is None:
            return self.heading
        if isinstance(event, Answered):
            line.text += f"interrupt({event.question!r}) gave {literal(event.answer)}, "
            line.facts.setdefault("answers", []).append(event.answer)
        elif isinstance(event, Asked):
            line.facts["asked"] = event.question
        elif isinstance(event, Emitted):
            line.text += f"streamed {event.payload!r}, "
        elif isinstance(event, Reread):
            line.text += f"saw its input change to {literal(event.read)}, "
            line.facts["read"] = event.read
        return line

    def _ended(self, at: int, event: Ended) -> Line:
        if (line := self.running.pop(event.who.task, None)) is None:
            return self.heading
        line.facts["outcome"] = line.outcome = event.outcome
        line.error = event.error
        if result := event.result:
            line.facts |= {"writes": result.writes, "goto": [*result.to, *result.sends]}
        line.text += _ending(event, line.facts.get("asked"))
        if line.attempt:
            self.overtakers[event.who.checkpoint] = line
        line.until = at
        self.lines.append(line)
        return line

    def _cut_off(self, path: str, at: int) -> None:
        line = self.running.pop(path)
        line.facts["outcome"] = line.outcome = "stopped"
        line.text += "never finished"
        line.until = at
        self.lines.append(line)

    def _saved(self, at: int, event: Saved) -> Line:
        overtaker = self.overtakers.get(event.checkpoint) if event.kind == "checkpoint" else None
        if overtaker and self.scenario.durability != "exit":
            text = f"of the checkpoint before {overtaker.superstep} lands after {overtaker.label} has ended"
            return self._add("save", at, "put()", text)
        line = self.bodies.get(event.task) if event.kind == "writes" else None
        if line and event.final and event.acknowledged:
            line.saved = True
        return line or self.heading

    def _chunk(self, at: int, event: Chunk) -> Line:
        if event.mode not in self.streams:
            self.streams[event.mode] = Line("stream", self.heading.call, at, at, event.mode, "")
        return self.streams[event.mode]

    def _returned(self, at: int, event: Returned) -> Line:
        call = self.heading.call
        # A task that outlives its call is told when it ends.
        for path, line in list(self.running.items()):
            if not line.attempt or line.attempt.until < at:
                self._cut_off(path, at)
        for mode in self.scenario.streams if call.request.kind != "update" else ():
            if mode != "subgraphs":
                self._tell_stream(self.streams.get(mode) or Line("stream", call, at, at, mode, ""))
        facts: dict[str, Any] = {"outcome": event.error or event.outcome}
        if event.values:
            facts["values"] = lasting(self.scenario.program.kinds(), event.values)
        if event.questions is not None:
            facts["interrupts"] = wording.texts_of(event.questions)
        method = self.heading.text.partition("(")[0]
        return self._add("result", at, method, wording.returned_text(event), facts)

    def _tell_stream(self, line: Line) -> None:
        chunks = [_chunk_data(chunk) for chunk in line.call.chunks if chunk.mode == line.subject]
        line.text = f"yielded {literal(chunks)}" if chunks else "yielded nothing"
        line.facts = {"chunks": sorted(chunks, key=canonical)}
        self.lines.append(line)

    def _history(self, at: int, event: HistoryRead) -> Line:
        facts: dict[str, Any] = {"length": len(event.snapshots)}
        branches: Counter[int] = Counter()
        for each in reversed(event.snapshots):
            self.steps[each.checkpoint] = each.step
            fork = f", fork {branches[each.step]}" if branches[each.step] else ""
            facts[f"step {each.step}{fork}"] = wording.snapshot_text(each)
            branches[each.step] += 1
        told = [f"step {each.step} {literal(each.values)}" for each in event.snapshots]
        subject = f"history in {path_through(event.within)}" if event.within else "history"
        return self._add("history", at, subject, wording.listed(told) or "empty", facts)

    def _shown(self, snapshot: Snapshot) -> dict[str, Any]:
        self.steps[snapshot.checkpoint] = snapshot.step
        return {
            "error": snapshot.error,
            "values": snapshot.values,
            "next": snapshot.next,
            "interrupts": wording.texts_of(snapshot.questions),
        }


def _ending(event: Ended, question: str | None) -> str:
    if result := event.result:
        if event.part == "router":
            return f"chose {wording.destinations(result) or 'END'}"
        return f"returned {repr(result.token) if event.part == 'function' else wording.result_text(result)}"
    if event.outcome == "interrupted":
        return f"paused at interrupt({question!r})" if question else "paused with its subgraph or @task"
    return f"raised {wording.error_name(event.error)}" if event.outcome == "failed" else "was cancelled"


def _chunk_data(chunk: Chunk) -> Any:
    if chunk.mode == "tasks":
        return f"{chunk.data} {chunk.name}"
    return {chunk.name: chunk.data or None} if chunk.mode == "updates" else chunk.data

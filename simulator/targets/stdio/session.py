"""One run on an adapter: requests become commands, and its events become the trace."""

from typing import Any

from ....spec.paths import node_of, scope_of
from ....spec.program import kinds_at
from ....spec.scenario import Fault, Scenario
from ....spec.schedule import Label
from ....spec.trace import Actor, Chunk, Question, Request, Returned, Saved, Snapshot
from ....spec.values import Kinds, Values, visible
from ...stage import Numbering, Stage
from . import messages
from .bodies import Bodies, Outbox
from .link import Link
from .translate import Breach, describe_graph, read_values


class StdioSession:
    def __init__(self, link: Link, scenario: Scenario, stage: Stage, *, counterpart: bool) -> None:
        self.link = link
        self.stage = stage
        self.program = scenario.program
        self.keys = scenario.program.kinds()
        self.outbox = Outbox()
        self.bodies = Bodies(scenario.program, stage, self.outbox)
        self.saves: dict[int, Label] = {}
        self.checkpoints = Numbering()
        # The graph that runs from each checkpoint, as the names of the nodes that it is nested in.
        self.owners: dict[object, list[str]] = {}
        self.interrupts = Numbering()
        self.calls = 0
        self.calling = False
        self.timer: float | None = None
        self.states: messages.States | None = None
        self.outbox.append(
            messages.Open(
                describe_graph(scenario.program),
                scenario.saver,
                scenario.durability,
                list(scenario.streams),
                scenario.max_concurrency,
                scenario.recursion_limit,
                list(scenario.spellings),
                counterpart,
            )
        )

    def call(self, request: Request) -> None:
        self.calls += 1
        self.calling = True
        answers = [
            messages.Answer(messages.Question(question.text, str(self.interrupts.ids[question.id])), value)
            for question, value in request.replies
        ]
        checkpoint = None if request.checkpoint is None else str(self.checkpoints.ids[request.checkpoint])
        self.outbox.append(
            messages.Begin(
                request.kind,
                request.values,
                list(request.goto),
                answers,
                request.bare,
                checkpoint,
                request.as_node,
                request.beside,
                list(request.within),
            )
        )

    def settle(self) -> None:
        while commands := self._take_commands():
            report = self.link.exchange(commands)
            self.timer = report.timer
            doomed = {event.handle for event in report.events if type(event) is messages.Threw}
            try:
                for event in report.events:
                    self._take_event(event, doomed)
            except Breach as breach:
                raise self.link.process.failure(f"broke the protocol: {breach}") from None

    def next_timer(self) -> float | None:
        return self.timer

    def fire_timer(self) -> None:
        self.timer = None
        self.outbox.append(messages.Tick())

    def cancel(self) -> None:
        # At once, or we might let a body return that the engine has already stopped.
        self.outbox.append(messages.Cancel())
        self.settle()

    def drain(self) -> None:
        self.outbox.append(messages.Drain())

    def crash(self) -> None:
        self.outbox.clear()
        self.bodies.waiting.clear()
        self.saves.clear()
        self.calling = False
        self.outbox.append(messages.Crash())
        self.settle()

    def state(self) -> Snapshot:
        return next(iter(self._read(history=False)), Snapshot())

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        return self._read(history=True, within=within)

    def evict(self) -> None:
        self.outbox.append(messages.Evict())
        self.settle()

    def _take_commands(self) -> list[messages.Command]:
        commands: list[messages.Command] = []
        while self.outbox:
            if callable(item := self.outbox.popleft()):
                # Its command takes its place, so that the engine sees the moves in their order.
                queued = len(self.outbox)
                item()
                self.outbox.rotate(len(self.outbox) - queued)
            else:
                commands.append(item)
        return commands

    def _take_event(self, event: messages.Event, doomed: set[int]) -> None:
        match event:
            case messages.Started():
                self.bodies.start(event, self._actor(event))
            case messages.Changed():
                self.bodies.change(event)
            case messages.Done():
                self.bodies.go_on(event, doomed=event.handle in doomed)
            case messages.Threw():
                self.bodies.unwind(event)
            case messages.Parked():
                self._park(event)
            case messages.Withdrawn():
                if event.handle not in self.saves:
                    raise Breach(f"no saver call is parked under handle {event.handle}")
                self.stage.leave(self.saves.pop(event.handle))
            case messages.Saved():
                number = self.checkpoints.number(event.checkpoint)
                self.stage.log(Saved(event.kind, event.task, number, event.acknowledged, event.final))
            case messages.Chunk():
                self.stage.log(self._chunk(event))
            case messages.Finished():
                self._finish(event)
            case messages.States():
                self.states = event

    def _actor(self, event: messages.Started) -> Actor:
        if event.step is None:
            if event.part != "router":
                raise Breach(f"the {event.part} {event.task!r} started in no step")
            return Actor(event.task, -1, -1)
        checkpoint = event.checkpoint or (self.calls, scope_of(event.task), event.step)
        graph = [node_of(segment) for segment in scope_of(event.task).split("|")]
        if event.part != "function" and self.owners.setdefault(checkpoint, graph) != graph:
            raise Breach(f"{event.task!r} started from {checkpoint!r}, which is another graph's checkpoint")
        return Actor(event.task, self.checkpoints.number(checkpoint), event.step)

    def _park(self, event: messages.Parked) -> None:
        def proceed(fault: Fault | None) -> None:
            assert fault in (None, "reject", "lose_ack")
            del self.saves[event.handle]
            self.outbox.append(messages.Proceed(event.handle, fault))

        if event.handle in self.saves:
            raise Breach(f"handle {event.handle} is in use")
        self.saves[event.handle] = self.stage.park(event.task, event.kind, proceed)

    def _chunk(self, event: messages.Chunk) -> Chunk:
        data: Any = event.data
        if event.mode == "updates" and isinstance(data, str):
            return Chunk(event.mode, data, event.name)
        if isinstance(event.data, str) != (event.mode in ("custom", "tasks")):
            raise Breach(f"a {event.mode} chunk cannot hold {data!r:.100}")
        if event.mode == "checkpoints":
            return Chunk(event.mode, self._values(data), self.checkpoints.number(event.name))
        if event.mode == "values":
            return Chunk(event.mode, self._values(data))
        return Chunk(event.mode, read_values(data) if event.mode == "updates" else data, event.name)

    def _finish(self, event: messages.Finished) -> None:
        if not self.calling:
            raise Breach("`finished` came while no call was running")
        if (event.outcome == "raised") != (event.error is not None):
            raise Breach("`finished` has an error if its outcome is `raised`, and not otherwise")
        self.calling = False
        values = None if event.values is None else self._values(event.values)
        questions = None if event.questions is None else self._questions(event.questions)
        self.stage.end_call(Returned(event.outcome, values, questions, event.error))

    def _read(self, *, history: bool, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        self.outbox.append(messages.Read(history, list(within)))
        self.settle()
        read, self.states = self.states, None
        if read is None:
            raise self.link.process.failure("broke the protocol: it did not answer `read` with `states`")
        if read.error:
            return (Snapshot(error=read.error),)
        keys = kinds_at(self.program, within)
        return tuple([self._snapshot(state, keys) for state in read.states])

    def _snapshot(self, state: messages.State, keys: Kinds) -> Snapshot:
        return Snapshot(
            self.checkpoints.number(state.checkpoint),
            state.step,
            state.source,
            visible(keys, read_values(state.values)),
            tuple(sorted(state.next)),
            self._questions(state.questions),
        )

    def _values(self, values: Values) -> Values:
        return visible(self.keys, read_values(values))

    def _questions(self, questions: list[messages.Question]) -> tuple[Question, ...]:
        in_order = sorted(questions, key=lambda each: each.text)
        return tuple([Question(each.text, self.interrupts.number(each.id)) for each in in_order])

"""Carries out the protocol's commands on the reference engine."""

from contextlib import ExitStack
from typing import BinaryIO

from msgspec.json import Decoder, encode

from ....engine import pregel, runner
from ....spec.trace import Question, Reply, Request, Snapshot
from ...target import Session
from ..reference import ReferenceTarget
from ..stdio import messages
from .rebuild import rebuild_scenario
from .relay import Relay, describe_questions


def serve(source: BinaryIO, sink: BinaryIO) -> None:
    def send(message: object) -> None:
        sink.write(encode(message) + b"\n")
        sink.flush()

    server, decoder = _Server(), Decoder(messages.Orders)
    send(server.greet())
    for line in source:
        send(server.take_turn(decoder.decode(line)))


class _Server:
    relay: Relay
    session: Session

    def __init__(self) -> None:
        self.main = ReferenceTarget()
        counterpart = self.main.counterpart()
        assert counterpart is not None
        self.counterpart = counterpart
        self.run = ExitStack()

    def greet(self) -> messages.Hello:
        main, other = self.main, self.counterpart
        counterpart = messages.Counterpart(sorted(other.features), other.profile)
        return messages.Hello(
            messages.VERSION, main.name, sorted(main.features), main.profile, {}, counterpart
        )

    def take_turn(self, orders: messages.Orders) -> messages.Report:
        for command in orders.commands:
            self._obey(command)
        self.session.settle()
        events, self.relay.reported = self.relay.reported, []
        return messages.Report(orders.turn, events, self.session.next_timer())

    def _obey(self, command: messages.Command) -> None:
        match command:
            case messages.Open():
                self._open(command)
            case messages.Begin():
                self.session.call(_request(command))
            case messages.Cancel():
                self.session.cancel()
            case messages.Drain():
                self.session.drain()
            case messages.Crash():
                self.session.crash()
            case messages.Tick():
                self.session.fire_timer()
            case messages.Evict():
                self.session.evict()
            case messages.Read():
                within = tuple(command.within)
                read = self.session.history(within) if command.history else (self.session.state(),)
                self.relay.reported.append(_states(read))
            case messages.Proceed():
                self.relay.wakes.pop(command.handle)(command.fault)
            case _:
                self.relay.instruct(command)

    def _open(self, command: messages.Open) -> None:
        self.run.close()
        self.relay = Relay()
        # This process does nothing else, so the engine's own names for behaviours can be rebound.
        for module, name in ((runner, "run_work"), (runner, "run_router"), (pregel, "run_router")):
            setattr(module, name, self.relay.body)
        target = self.counterpart if command.counterpart else self.main
        self.session = self.run.enter_context(target.open(rebuild_scenario(command), self.relay))


def _request(command: messages.Begin) -> Request:
    replies = [
        Reply(Question(each.question.text, int(each.question.id)), each.value) for each in command.answers
    ]
    checkpoint = None if command.checkpoint is None else int(command.checkpoint)
    return Request(
        command.kind,
        command.values,
        tuple(command.goto),
        tuple(replies),
        command.bare,
        checkpoint,
        command.as_node,
        tuple(command.within),
        command.beside,
    )


def _states(snapshots: tuple[Snapshot, ...]) -> messages.States:
    states = [
        messages.State(
            str(each.checkpoint),
            each.step,
            each.source,
            each.values,
            list(each.next),
            describe_questions(each.questions),
        )
        for each in snapshots
        if each.checkpoint is not None
    ]
    return messages.States(states, next((each.error for each in snapshots if each.error), None))

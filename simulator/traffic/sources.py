"""Where answers come from: a recording, a fake provider or the real server."""

from collections.abc import Callable
from typing import Protocol

from attrs import frozen

from .clients import Forward
from .fake import fake_response
from .matching import Normal
from .messages import Request, Response
from .recording import Player, Recorder, Turn


@frozen
class Call:
    sent: Request
    request: Normal
    turn: Turn
    forward: Forward


class Unanswered(Exception):
    """The source has no answer to a request."""


class Source(Protocol):
    def answer(self, call: Call, /) -> Response: ...


@frozen
class Live:
    """`send` decides whether a request may go out, and sends it."""

    send: Callable[[Call], Response]

    def answer(self, call: Call) -> Response:
        return self.send(call)


@frozen
class Taped:
    recorder: Recorder
    source: Source

    def answer(self, call: Call) -> Response:
        response = self.recorder.find(call.request, call.turn)
        if response is None:
            response = self.source.answer(call)
            self.recorder.add(call.sent, call.request, call.turn, response)
        return response


@frozen
class Replayed:
    player: Player

    def answer(self, call: Call) -> Response:
        if (response := self.player.find(call.request, call.turn)) is None:
            raise Unanswered(
                f"{call.request.name} is not in the recording: {self.player.difference(call.request)}"
            )
        return response


@frozen
class Faked:
    seed: int
    otherwise: Source

    def answer(self, call: Call) -> Response:
        return fake_response(call.request, call.turn, self.seed) or self.otherwise.answer(call)

"""Where answers come from: a recording, a fake provider or the real server."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

from attrs import frozen

from .clients import Forward
from .fake import fake_response
from .matching import Normal
from .messages import Request, Response
from .recording import Player, Recorder, Turn

# What each visit was answered, in order.
Answers = dict[str, list[Response]]


@frozen
class Call:
    sent: Request
    request: Normal
    turn: Turn
    forward: Forward


class Unanswered(Exception):
    """The recording has no answer. The message says how the request differs from those it has."""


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
            raise Unanswered(self.player.difference(call.request))
        return response


@frozen
class Faked:
    seed: Callable[[], int]
    otherwise: Source

    def answer(self, call: Call) -> Response:
        if call.request.api in (None, "other"):
            return self.otherwise.answer(call)
        return fake_response(call.request, call.turn, self.seed())


class Echoed:
    """For a run on the same schedule as an earlier one, whose requests may be worded otherwise."""

    def __init__(self, earlier: Answers, otherwise: Source) -> None:
        self._left = {visit: deque(responses) for visit, responses in earlier.items()}
        self._otherwise = otherwise

    def answer(self, call: Call) -> Response:
        left = self._left.get(call.turn.visit)
        return left.popleft() if left else self._otherwise.answer(call)

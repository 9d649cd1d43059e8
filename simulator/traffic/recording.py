"""Recordings: made from one real run, and looked up by what is asked."""

import base64
import os.path
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import urlsplit

from attrs import evolve, frozen

from .credentials import Credentials, blank_fields, in_fields, in_headers, is_secret_header
from .deltas import scrub_deltas, streamed_texts
from .matching import Normal
from .messages import Request, Response, as_bytes, as_text

# Letters of a request that are shown on each side of a difference.
_CONTEXT = 30


@frozen
class Turn:
    """Tells equal requests apart: the visit to a node that made one, and how many it had made before."""

    visit: str = ""
    nth: int = 0


@frozen(kw_only=True)
class Exchange:
    # The digest of the normalised request. The next three fields are only there to be read.
    match: str
    method: str
    url: str
    request: str = ""
    turn: Turn = Turn()
    status: int
    headers: tuple[str, ...] = ()
    # One or the other holds the response's body.
    text: str = ""
    base64: str = ""

    def response(self) -> Response:
        headers = [(name, value) for name, _, value in (line.partition(": ") for line in self.headers)]
        return Response(
            self.status, headers, base64.b64decode(self.base64, validate=True) or as_bytes(self.text)
        )


@frozen(kw_only=True)
class Recording:
    format: int
    # The Unix time at which the clock starts, when recording and when replaying.
    epoch: int
    # Names of the environment variables that held a credential.
    keys: tuple[str, ...] = ()
    exchanges: tuple[Exchange, ...]


class Player:
    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        self._exchanges = tuple(exchanges)
        self._responses: dict[str, dict[Turn, Response]] = defaultdict(dict)
        for exchange in self._exchanges:
            self._responses[exchange.match][exchange.turn] = exchange.response()

    def find(self, request: Normal, turn: Turn) -> Response | None:
        """A request may be repeated at will. Beyond the turns on record, it gets the nearest one's answer."""
        if not (responses := self._responses.get(request.digest)):
            return None
        earlier = [each for each in responses if each.visit == turn.visit and each.nth <= turn.nth]
        return responses[max(earlier, key=lambda each: each.nth) if earlier else next(iter(responses))]

    def difference(self, request: Normal) -> str:
        """How a request departs from the recorded one that is most like it."""
        path = urlsplit(request.url).path
        alike = [
            each
            for each in self._exchanges
            if (each.method, urlsplit(each.url).path) == (request.method, path)
        ]
        if not alike:
            return "nothing like it was recorded"
        asked = request.body if request.api else f"{request.url} {request.body}"
        recorded = [each.request if request.api else f"{each.url} {each.request}" for each in alike]
        shared, nearest = max((_shared_length(asked, each), each) for each in recorded)
        around = slice(max(0, shared - _CONTEXT), shared + _CONTEXT)
        return f"it has {asked[around]!r} where the nearest recorded request has {nearest[around]!r}"


class Recorder:
    """Holds real answers in memory, and gives them up only without their credentials."""

    def __init__(self, credentials: Credentials) -> None:
        # What a replay will know too, or will be handed as REDACTED. Requests are matched without these.
        self._matched_without = credentials
        self.credentials = Credentials()
        self._sent: list[Request] = []
        self._answers: dict[tuple[str, Turn], tuple[Normal, Response]] = {}

    def find(self, request: Normal, turn: Turn) -> Response | None:
        """A node that runs again gets its earlier answer, as in a replay, unless that was an outage."""
        _, response = self._answers.get((request.digest, turn), (None, None))
        return None if response is None or is_outage(response) else response

    def add(self, sent: Request, request: Normal, turn: Turn, response: Response) -> None:
        answered = "\n".join([*(value for _, value in response.headers), as_text(response.body)])
        self._sent.append(sent)
        self.credentials.learn(self._matched_without.values)
        self.credentials.learn_from(sent)
        self.credentials.learn(in_headers(response.headers))
        if not request.api:
            self.credentials.learn([*in_fields(as_text(sent.body)), *in_fields(answered)])
        if response.is_stream:
            answered += "\n".join(streamed_texts(as_text(response.body)))
        self._matched_without.learn(each for each in self.credentials.values if each in answered)
        self._answers[request.digest, turn] = request, response

    def has_sent(self, value: str) -> bool:
        return any(value in f"{each.url} {each.headers} {as_text(each.body)}" for each in self._sent)

    def exchanges(self) -> tuple[Exchange, ...]:
        return tuple(self._exchange(turn, *answer) for (_, turn), answer in self._answers.items())

    def _exchange(self, turn: Turn, request: Normal, response: Response) -> Exchange:
        scrub = self.credentials.scrub
        text = as_text(response.body)
        if response.is_stream:
            text = scrub_deltas(text, self.credentials)
        body = as_bytes(scrub(text if request.api else blank_fields(text)))
        exchange = Exchange(
            match=request.digest,
            method=request.method,
            url=scrub(request.url),
            request=as_bytes(scrub(request.body)).decode("utf-8", "replace"),
            turn=turn,
            status=response.status,
            headers=tuple(
                f"{name}: {scrub(blank_fields(value))}"
                for name, value in response.headers
                if not is_secret_header(name)
            ),
        )
        try:
            return evolve(exchange, text=body.decode())
        except UnicodeDecodeError:
            return evolve(exchange, base64=base64.b64encode(body).decode())


def is_outage(response: Response) -> bool:
    return response.status in (408, 429) or response.status >= 500


def _shared_length(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071

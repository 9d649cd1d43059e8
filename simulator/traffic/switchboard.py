"""Takes each request of one run to a gate, then to its source or its fault, and then into the ledger."""

import itertools
from collections import defaultdict
from collections.abc import Generator
from contextlib import contextmanager

from attrs import evolve

from .clients import Forward
from .credentials import Credentials
from .ledger import Effect, Ledger
from .matching import normalise
from .messages import Request, Response, json_response
from .recording import Turn, is_outage
from .site import Caller, HttpFault, Site
from .sources import Answers, Call, Source, Unanswered

_READS = ("GET", "HEAD", "OPTIONS")
_IDEMPOTENT_METHODS = ("PUT", "DELETE")
# Search APIs are asked with POST, and so are new access tokens.
_READING_PATHS = ("/search", "/_search", "/rerank", "/extract", "/token")
_ERRORS = {"429": "rate_limit_error", "500": "api_error"}


class Switchboard:
    def __init__(self, site: Site, source: Source, ledger: Ledger, credentials: Credentials) -> None:
        self.answers: Answers = {}
        self._site = site
        self._source = source
        self._ledger = ledger
        self._credentials = credentials
        self._taken: dict[tuple[Caller, str], set[int]] = defaultdict(set)
        self._lost: set[tuple[str, Turn]] = set()

    @property
    def answer_lost(self) -> bool:
        """Whether a fault struck some request that was never made again with success."""
        return bool(self._lost)

    def send(self, request: Request, forward: Forward) -> Response:
        with self._call(request, forward) as (call, taken):
            return self._respond(call, taken, self._site.block())

    async def asend(self, request: Request, forward: Forward) -> Response:
        with self._call(request, forward) as (call, taken):
            return self._respond(call, taken, await self._site.wait())

    @contextmanager
    def _call(self, sent: Request, forward: Forward) -> Generator[tuple[Call, set[int]]]:
        """A request takes its turn on arrival. One that fails gives it back, so its retry has the same."""
        request, caller = normalise(sent, self._credentials), self._site.caller()
        taken = self._taken[caller, request.digest]
        nth = next(each for each in itertools.count() if each not in taken)
        taken.add(nth)
        try:
            yield Call(sent, request, Turn(caller.visit, nth), forward), taken
        except BaseException:
            taken.discard(nth)
            raise

    def _respond(self, call: Call, taken: set[int], fault: HttpFault | None) -> Response:
        if fault in _ERRORS:
            error = {"type": _ERRORS[fault], "message": f"pregelsim injected this {fault}"}
            response = json_response({"type": "error", "error": error}, int(fault))
        else:
            response = self._answer(call)
            if response.status < 400 and (effect := _write(call)):
                self._ledger.add(effect, acknowledged=not (fault and response.body))
            response = evolve(response, cut=bool(fault and response.body))
        struck = response.cut or fault in _ERRORS
        (self._lost.add if struck else self._lost.discard)((call.request.digest, call.turn))
        if struck or is_outage(response):
            taken.discard(call.turn.nth)
        return response

    def _answer(self, call: Call) -> Response:
        try:
            response = self._source.answer(call)
        except Unanswered as difference:
            raise self._site.not_covered(call.request.name, str(difference)) from None
        self.answers.setdefault(call.turn.visit, []).append(response)
        return response


def _write(call: Call) -> Effect | None:
    request = call.request
    if request.api or request.method in _READS or request.name.rstrip("/").endswith(_READING_PATHS):
        return None
    query = request.url.partition("?")[2]
    return Effect(
        "http",
        request.name,
        f"?{query} {request.body}" if query else request.body,
        token=next((value for name, value in call.sent.headers if "idempotency" in name), None),
        idempotent=request.method in _IDEMPOTENT_METHODS,
    )

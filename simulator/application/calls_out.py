"""Connects an application's HTTP requests and tool calls to the run that it is in."""

import os
from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import cast

from attrs import Factory, define, field

from ..traffic.clients import Forward, intercepting
from ..traffic.credentials import Credentials, in_environment
from ..traffic.ledger import Ledger
from ..traffic.messages import Request, Response
from ..traffic.outside import run_outside
from ..traffic.recording import Player, Recorder
from ..traffic.site import Caller, HttpFault
from ..traffic.sources import Call, Echoed, Faked, Live, Replayed, Source, Taped
from ..traffic.switchboard import Switchboard
from ..traffic.tool_names import find_misnamed
from ..traffic.tools import watching_tools
from .guard import Guard
from .run import Attempt, Run
from .scene import Scene, current_scene
from .strands import Strand

FAKE_REPLIES = "fake replies"
"""The choice of what the fake models say."""

SETS_OF_FAKE_REPLIES = 16


class NotCovered(ConnectionError):
    """It only stops the caller. The run is marked whether or not this is caught."""


@define(kw_only=True)
class CallsOut:
    """How the requests and tool calls of one exploration are answered."""

    recorder: Recorder | None = None
    player: Player | None = None
    # The seed of the fake models, if there are any.
    fake_seed: int | None = None
    stubs: Mapping[str, object] = Factory(dict[str, object])
    idempotent: tuple[str, ...] = ()
    # The stubs and marks that need not name a tool yet when the first call is made.
    late_names: frozenset[str] = frozenset()
    # Those that requests are matched without.
    known: Credentials = Factory(Credentials)
    # Of every effect in every run.
    names: set[str] = Factory(set[str])
    _seen: Credentials = field(factory=Credentials, init=False)
    _switchboard: Switchboard | None = field(default=None, init=False)
    # Set if calls could be real.
    _guard_of_names: Guard | None = field(default=None, init=False)
    _names_hold: bool = field(default=False, init=False)

    @contextmanager
    def installed(self) -> Generator[None]:
        with intercepting(self), watching_tools(self._ledger_for_a_tool, self.stubs):
            yield

    @contextmanager
    def connected(self, scene: Scene, guard: Guard, shifted_from: Run | None) -> Generator[None]:
        run, site = scene.run, _Site(scene)
        source = self._source(scene, guard)
        self._guard_of_names = guard if self.recorder is not None or guard.allowed else None
        if shifted_from is not None and (self.player or self.fake_seed is not None):
            # Its prompts have other dates and ids, for which nothing else has the same answers.
            source = Echoed(shifted_from.responses, source)
        run.ledger = Ledger(site.executor, self.idempotent)
        self._switchboard = Switchboard(site, source, run.ledger, self.known)
        run.responses = self._switchboard.answers
        yield
        run.comparable &= not self._switchboard.answer_lost
        self.names.update(effect.name for effect in run.ledger.effects)

    def send(self, request: Request, forward: Forward) -> Response:
        return self._take(request).send(request, forward)

    async def asend(self, request: Request, forward: Forward) -> Response:
        return await self._take(request).asend(request, forward)

    def _ledger_for_a_tool(self) -> Ledger:
        self._check_names()
        return _scene().run.ledger

    def _check_names(self) -> None:
        """As late as is safe, since factories and nodes build tools too."""
        if self._names_hold or self._guard_of_names is None:
            return
        given = (
            [name for name in each if name not in self.late_names] for each in (self.stubs, self.idempotent)
        )
        if message := find_misnamed(*given):
            raise self._guard_of_names.halt(message)
        self._names_hold = True

    def _take(self, request: Request) -> Switchboard:
        # A factory may have to ask a server for its tools.
        if _scene().strand().attempt is not None:
            self._check_names()
        # The application may have loaded a .env file of its own by now.
        self.known.learn(in_environment(os.environ))
        self._seen.learn_from(request)
        return cast(Switchboard, self._switchboard)

    def scrub(self, text: str) -> str:
        """Without any credential that has been met so far."""
        self._seen.learn([*self.known.values, *in_environment(os.environ)])
        self._seen.learn(self.recorder.credentials.values if self.recorder else ())
        return self._seen.scrub(text)

    def _source(self, scene: Scene, guard: Guard) -> Source:
        if self.recorder is not None:
            return Taped(self.recorder, Live(lambda call: _send_anyway(call, guard)))
        source = (
            Replayed(self.player) if self.player else Live(lambda call: self._send_if_allowed(call, guard))
        )
        if (seed := self.fake_seed) is None:
            return source
        return Faked(
            lambda: seed * SETS_OF_FAKE_REPLIES + scene.choose(FAKE_REPLIES, SETS_OF_FAKE_REPLIES), source
        )

    def _send_if_allowed(self, call: Call, guard: Guard) -> Response:
        request = call.request
        # Whoever asks for fake models expects no bill, whatever else they allow.
        if request.api and self.fake_seed is not None:
            raise guard.refuse(f"send {request.name}", advice="No fake model speaks that API; give --record.")
        if "network" in guard.allowed:
            return run_outside(call.forward)
        way_round = "--fake-models" if request.api else "--stub TOOL=JSON if a tool makes it"
        raise guard.refuse(
            f"connect to {call.sent.address} and send {request.name}",
            "network",
            advice=f"To make the call once and replay it, give --record; to make none, {way_round}.",
        )


def _send_anyway(call: Call, guard: Guard) -> Response:
    """No code of the application's runs meanwhile."""
    allowed, guard.allowed = guard.allowed, guard.allowed | {"network"}
    try:
        return run_outside(call.forward)
    finally:
        guard.allowed = allowed


def _scene() -> Scene:
    return cast(Scene, current_scene())


class _Site:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._ranks: dict[str, int] = {}
        self._next_ranks = Counter[tuple[Attempt, str]]()

    def caller(self) -> Caller:
        strand = self._scene.strand()
        execution = strand.attempt.began if strand.attempt else -1
        return Caller(strand.path, strand.visit + self._invocation(strand), execution)

    def executor(self) -> Caller:
        """The task, and not what it has spawned: which thread makes a call may change from try to try."""
        strand = self._scene.strand()
        if (attempt := strand.attempt) is None:
            return Caller()
        return Caller(attempt.path, attempt.visit + self._invocation(strand), attempt.began)

    def _invocation(self, strand: Strand) -> str:
        """One execution of a node may call a graph several times, and its tasks may then share a visit."""
        ranks: list[int] = []
        for outer, inner in pairwise(dict.fromkeys(each.attempt for each in strand.chain if each.attempt)):
            place = outer, inner.visit
            ranks.append(self._ranks.setdefault(inner.task_id, self._next_ranks[place]))
            self._next_ranks[place] = max(self._next_ranks[place], ranks[-1] + 1)
        return f" {ranks}" if any(ranks) else ""

    def block(self) -> HttpFault | None:
        return cast(HttpFault | None, self._scene.block("http"))

    async def wait(self) -> HttpFault | None:
        return cast(HttpFault | None, await self._scene.wait("http"))

    def not_covered(self, request: str, difference: str) -> BaseException:
        run = self._scene.run
        if run.not_covered is None:
            asker = self.executor().task or "the application"
            run.not_covered = f"{asker} sent a {request} that is not in the recording"
            run.unrecorded = difference
        return NotCovered(run.not_covered)

import asyncio
import inspect

import pytest

from pregelsim.simulator.traffic.clients import intercepting
from pregelsim.simulator.traffic.credentials import Credentials
from pregelsim.simulator.traffic.ledger import Ledger
from pregelsim.simulator.traffic.outside import run_outside
from pregelsim.simulator.traffic.recording import Player, Recorder
from pregelsim.simulator.traffic.site import Caller
from pregelsim.simulator.traffic.sources import Faked, Live, Replayed, Taped
from pregelsim.simulator.traffic.switchboard import Switchboard
from pregelsim.simulator.virtual import World


class NotCovered(BaseException):
    pass


class Bench:
    """Runs one function in a World, with its requests going to a source. `faults` strike them in turn."""

    NotCovered = NotCovered

    def __init__(self):
        self.recorder = None
        self.at = Caller("node", "node 1", 0)

    def record(self, work, known=()):
        credentials = Credentials(known)
        self.recorder = Recorder(credentials)
        return self._run(
            work, Taped(self.recorder, Live(lambda call: run_outside(call.forward))), credentials
        )

    def replay(self, work, faults=(), known=()):
        return self._run(work, Replayed(Player(self.recorder.exchanges())), Credentials(known), faults)

    def fake(self, work, seed=0, faults=()):
        return self._run(work, Faked(lambda: seed, Replayed(Player(()))), Credentials(), faults)

    def _run(self, work, source, credentials, faults=()):
        self.faults, self.gates = list(faults), 0
        self.ledger = Ledger(self.caller)
        self.switchboard = Switchboard(self, source, self.ledger, credentials)
        with intercepting(self.switchboard), World() as world:
            result = (
                world.start_task(work()) if inspect.iscoroutinefunction(work) else world.start_thread(work)
            )
            world.settle()
            while not result.done():
                world.advance(world.next_timer())
                world.settle()
            self.seconds = world.now
            return result.result()

    def caller(self):
        return self.at

    def block(self):
        self.gates += 1
        return self.faults.pop(0) if self.faults else None

    async def wait(self):
        await asyncio.sleep(0)
        return self.block()

    def not_covered(self, request, difference):
        return NotCovered(difference)


@pytest.fixture
def bench():
    return Bench()


@pytest.fixture
def provider(mock_provider, monkeypatch):
    with mock_provider() as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield provider

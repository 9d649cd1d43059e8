"""One life of the simulated process, from its start to its crash."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .clock import Clock
from .fibers import AsyncioSetAside, Fibers
from .generators import Generators
from .loop import VirtualLoop
from .pool import Job, Pool
from .remains import Remains

T = TypeVar("T")


class Process:
    """A restart gets a new one, so nothing left over from before a crash can schedule work after it."""

    def __init__(self, clock: Clock, hashes: Iterator[int], callback_errors: list[BaseException]) -> None:
        self.clock = clock
        self.hashes = hashes
        self._remains = Remains()
        self.fibers = Fibers(clock, self._remains)
        self.loop = VirtualLoop(self.fibers, self._remains, hashes, callback_errors)
        self.generators = Generators(self.loop, self.fibers, self._remains)
        self.pools: dict[ThreadPoolExecutor, Pool] = {}

    def new_job(self, work: Callable[[], T]) -> Job[T]:
        job = Job(self.fibers, work)
        self._remains.add(job)
        return job

    def kill(self) -> None:
        self.fibers.dying = True
        with AsyncioSetAside():
            self.loop.drop_callbacks()
            # Dropping the queues can run finalisers, which can start more.
            while self._remains:
                while self._remains:
                    self.fibers.steps += 1
                    self._remains.unwind_oldest()
                self.clock.drop_timers()
                self.fibers.runnable.clear()
                self.pools.clear()
            self.clock.drop_timers()
        self.fibers.raise_interruption()

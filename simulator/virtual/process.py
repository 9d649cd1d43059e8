"""One life of the simulated process, from its start to its crash."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import TypeVar

from .clock import Clock
from .fibers import AsyncioSetAside, Fiber, Fibers
from .futures import SeededTask
from .generators import Generators
from .hooks import Hooks
from .loop import VirtualLoop
from .pool import Job, Pool
from .remains import Remains

T = TypeVar("T")


class Process:
    """A restart gets a new one, so nothing left over from before a crash can schedule work after it."""

    def __init__(
        self, clock: Clock, hashes: Iterator[int], callback_errors: list[BaseException], hooks: Hooks
    ) -> None:
        self.hooks = hooks
        self.clock = clock
        self.hashes = hashes
        self._remains = Remains()
        self.fibers = Fibers(clock, self._remains)
        self._callback_errors = callback_errors
        self.loops: list[VirtualLoop] = []
        self.loop = self.new_loop()
        self.generators = Generators(self.loop, self.fibers, self._remains)
        self.pools: dict[ThreadPoolExecutor, Pool] = {}

    def new_loop(self) -> VirtualLoop:
        self.loops.append(
            self.hooks.loop_class(self.fibers, self._remains, self.hashes, self._callback_errors)
        )
        return self.loops[-1]

    def stacks(self) -> list[list[FrameType]]:
        """Of each thread and task that has not ended, outermost frame first."""
        return [each.stack() for each in self._remains if isinstance(each, Fiber | SeededTask)]

    def new_job(self, work: Callable[[], T]) -> Job[T]:
        job = Job(self.fibers, work)
        self._remains.add(job)
        return job

    def kill(self) -> None:
        self.fibers.dying = True
        with AsyncioSetAside():
            for loop in self.loops:
                loop.drop_callbacks()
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

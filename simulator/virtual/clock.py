"""Virtual time and the timers that wait for it."""

import heapq
import itertools
import math
from typing import Protocol

EPOCH = 1_704_067_200
"""2024-01-01 UTC. It is in the past, so ids made from the real clock afterwards still sort later."""


class Timer(Protocol):
    def cancelled(self) -> bool: ...

    def fire(self) -> None: ...


class Clock:
    """Timers fire in order of deadline, and in order of creation where deadlines are equal."""

    def __init__(self, epoch: int = EPOCH) -> None:
        self.epoch = epoch
        self.now = 0.0
        self._timers: list[tuple[float, int, Timer]] = []
        self._tie_breakers = itertools.count()

    def schedule(self, deadline: float, timer: Timer) -> None:
        if deadline != math.inf:
            heapq.heappush(self._timers, (deadline, next(self._tie_breakers), timer))

    def next_deadline(self) -> float | None:
        timers = self._timers
        while timers and timers[0][2].cancelled():
            heapq.heappop(timers)
        return timers[0][0] if timers else None

    def advance(self, to: float) -> None:
        if not self.now <= to < math.inf:
            raise ValueError(f"the clock cannot move from {self.now} to {to}")
        self.now = float(to)
        while (deadline := self.next_deadline()) is not None and deadline <= to:
            heapq.heappop(self._timers)[2].fire()

    def drop_timers(self) -> None:
        self._timers.clear()

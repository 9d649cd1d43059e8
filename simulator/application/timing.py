"""Time for a run in which sleeps end late.

Two times are kept. `now` is what the application sees, and only goes forward. `punctual` is what the time
would be, for the code that is running, had nothing before it been late. A timeout comes ahead of a gate only
if it is earlier by both, so lateness alone never trips one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from ..virtual.clock import Clock, Timer


class Due(NamedTuple):
    punctual: float
    actual: float


class LateClock(Clock):
    def __init__(self, epoch: int, on_move: Callable[[float], None], drift: float) -> None:
        super().__init__(epoch)
        self.punctual = 0.0
        self._timeouts: list[tuple[Due, Timer]] = []
        self._on_move = on_move
        self._drift = drift
        on_move(epoch)

    def after(self, seconds: float) -> Due:
        # Rounded, so that the error in a deadline less the time does not decide between equal sleeps.
        return Due(round(self.punctual + seconds, 7), self.now + seconds)

    def reach(self, due: Due) -> None:
        self.punctual = due.punctual
        if due.actual > self.now or self._drift:
            self.now = max(self.now, due.actual) + self._drift
            self._on_move(self.epoch + self.now)

    def advance(self, to: float) -> None:
        self.reach(self.after(to - self.now))

    def schedule(self, deadline: float, timer: Timer) -> None:
        if deadline != math.inf:
            self._timeouts.append((self.after(deadline - self.now), timer))

    def next_timeout(self) -> tuple[Due, Timer] | None:
        if not self._timeouts:
            return None
        self._timeouts = [each for each in self._timeouts if not each[1].cancelled()]
        return min(self._timeouts, key=lambda each: each[0], default=None)

    def comes_after_a_timeout(self, due: Due) -> bool:
        return any(due.punctual > its.punctual and due.actual > its.actual for its, _ in self._timeouts)

    def fire(self, timeout: tuple[Due, Timer]) -> None:
        self._timeouts = [each for each in self._timeouts if each is not timeout]
        self.reach(timeout[0])
        timeout[1].fire()

    def drop_timers(self) -> None:
        self._timeouts.clear()

"""Real signals: a watchdog for real blocks, and a Ctrl-C that simulated code cannot swallow."""

import signal
import threading
import traceback
from collections.abc import Callable
from time import perf_counter
from types import FrameType
from typing import Any

from .errors import Blocked

CHECKS_BEFORE_ALARM = 30
SOONEST_ALARM = 1e-6


class Watchdog:
    """Does nothing off the main thread, or on a platform without interval timers.

    An alarm that was already set, as by pytest-timeout, still goes off, at most one check late.
    """

    def __init__(
        self, patience: float, progress: Callable[[], object], interrupt: Callable[[BaseException], None]
    ) -> None:
        self._patience = patience
        self._progress = progress
        self._interrupt = interrupt
        self._last_progress: object = None
        self._idle_checks = 0
        self._displaced: dict[int, Any] = {}
        self._displaced_deadline: float | None = None
        self._displaced_interval = 0.0

    def arm(self) -> None:
        if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
            return
        period = self._patience / CHECKS_BEFORE_ALARM
        self._displaced[signal.SIGALRM] = signal.signal(signal.SIGALRM, self._check) or signal.SIG_DFL
        delay, self._displaced_interval = signal.setitimer(signal.ITIMER_REAL, period, period)
        self._displaced_deadline = perf_counter() + delay if delay else None
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self._displaced[signal.SIGINT] = signal.signal(signal.SIGINT, self._on_ctrl_c)

    def disarm(self) -> None:
        if not self._displaced:
            return
        signal.setitimer(signal.ITIMER_REAL, 0)
        while self._displaced:
            signal.signal(*self._displaced.popitem())
        if self._displaced_deadline is not None:
            delay = max(self._displaced_deadline - perf_counter(), SOONEST_ALARM)
            signal.setitimer(signal.ITIMER_REAL, delay, self._displaced_interval)

    def _on_ctrl_c(self, _number: int, _frame: FrameType | None) -> None:
        self._interrupt(KeyboardInterrupt())

    def _check(self, number: int, frame: FrameType | None) -> None:
        self._ring_displaced_alarm(number, frame)
        progress = self._progress()
        self._idle_checks = self._idle_checks + 1 if progress == self._last_progress else 0
        self._last_progress = progress
        # Counting checks rather than seconds forgives a process that was stopped or starved.
        if self._idle_checks >= CHECKS_BEFORE_ALARM:
            self._idle_checks = 0
            self._interrupt(Blocked(self._patience, "".join(traceback.format_stack(frame))))

    def _ring_displaced_alarm(self, number: int, frame: FrameType | None) -> None:
        handler = self._displaced.get(number)
        deadline, interval = self._displaced_deadline, self._displaced_interval
        if deadline is None or perf_counter() < deadline or not callable(handler):
            return
        self._displaced_deadline = deadline + interval if interval else None
        try:
            handler(number, frame)
        except BaseException as error:
            self._interrupt(error)

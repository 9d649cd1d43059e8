"""Fibers: greenlets that take turns, first in first out, and give way where they would block."""

import asyncio
import ctypes
import traceback
from collections import deque
from collections.abc import Callable
from types import FrameType
from typing import Any

from greenlet import getcurrent, greenlet

from .clock import Clock
from .errors import Killed, Livelock
from .remains import Remains

MAX_STEPS = 250_000
"""Callbacks and switches in one `settle`. A LangGraph task costs about ten."""

MAX_KILL_ATTEMPTS = 200
"""How often clean-up code may try to wait before it is taken to be ignoring `Killed`."""


def keep_forever(unkillable: object) -> None:
    """For code that ignores `Killed`. Freeing it, even as Python exits, would set it spinning."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(unkillable))


class Fibers:
    """The run queue of one simulated process."""

    def __init__(self, clock: Clock, remains: Remains) -> None:
        self.clock = clock
        self.current: Fiber | None = None
        self.runnable: deque[Fiber] = deque()
        self.dying = False
        self.steps = 0
        self.step_limit = 0
        self.driver = getcurrent()
        self.interruption: BaseException | None = None
        self._remains = remains

    def spawn(self, body: Callable[[], object]) -> None:
        fiber = Fiber(self, body)
        self._remains.add(fiber)
        self.runnable.append(fiber)

    def can_block(self) -> bool:
        """Whether the running code is simulated. The driver is not, except while it unwinds a crash."""
        return self.current is not None or self.dying

    def settle(self) -> None:
        self.steps += 1
        if not self.runnable:
            return
        self.step_limit = self.steps + MAX_STEPS
        with AsyncioSetAside():
            while self.runnable:
                if self.steps > self.step_limit:
                    raise Livelock(f"still busy after {MAX_STEPS:,} callbacks and thread switches")
                self.steps += 1
                self.runnable.popleft().resume()
                self.raise_interruption()

    def suspend(self) -> None:
        """Hand control to the driver until something puts the current fiber on the run queue."""
        if self.current is not None:
            self.current.suspend()
        else:
            raise Killed

    def give_way(self) -> None:
        if self.current is not None:
            self.runnable.append(self.current)
        self.suspend()

    def interrupt(self, error: BaseException) -> None:
        """Raise `error` in the driver. Simulated code must not see it, or it would pass for a result."""
        if self.can_block():
            self.interruption = error
        if self.current is None:
            raise error
        self.give_way()

    def raise_interruption(self) -> None:
        if self.interruption is not None:
            error, self.interruption = self.interruption, None
            raise error


class Fiber:
    def __init__(self, fibers: Fibers, body: Callable[[], object]) -> None:
        self._fibers = fibers
        self._greenlet = greenlet(body, fibers.driver)
        self._kill_attempts = 0

    def resume(self, error: BaseException | None = None) -> None:
        self._fibers.current = self
        try:
            if error is None:
                self._greenlet.switch()
            else:
                self._greenlet.throw(error)
        finally:
            self._fibers.current = None

    def suspend(self) -> None:
        if self._fibers.dying:
            self._kill_attempts += 1
            if self._kill_attempts < MAX_KILL_ATTEMPTS:
                raise Killed
            keep_forever(self)
        with AsyncioSetAside():
            self._fibers.driver.switch()

    def stack(self) -> list[FrameType]:
        innermost = self._greenlet.gr_frame
        return [frame for frame, _ in traceback.walk_stack(innermost)][::-1] if innermost else []

    def unwind(self) -> None:
        if not self._greenlet.dead:
            self.resume(Killed())


class Wakeup:
    """One wait of the current fiber, which `release` or a timeout ends, whichever comes first."""

    def __init__(self, fibers: Fibers) -> None:
        self._fibers = fibers
        self._sleeper = fibers.current
        self._released = False

    def wait(self, timeout: float | None = None) -> bool:
        """Block, and say whether the wait ended by `release`."""
        if timeout is not None:
            clock = self._fibers.clock
            if timeout > 0:
                clock.schedule(clock.now + timeout, self)
            else:
                self.fire()
        try:
            self._fibers.suspend()
        finally:
            self._sleeper = None
        return self._released

    def release(self) -> None:
        # Also after a timeout that the sleeper has yet to see: a `notify` spent on it must not be lost.
        self._released = True
        self.fire()

    def fire(self) -> None:
        if self._sleeper is not None:
            self._fibers.runnable.append(self._sleeper)
            self._sleeper = None

    def cancelled(self) -> bool:
        return self._sleeper is None


class AsyncioSetAside:
    """Hides the running loop and current task, which asyncio keeps per OS thread, from other fibers."""

    __slots__ = ("_loop", "_task")
    _task: asyncio.Task[Any] | None

    def __enter__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = asyncio._get_running_loop()
        if self._loop is not None:
            self._task = asyncio.current_task(self._loop)
            if self._task is not None:
                asyncio._leave_task(self._loop, self._task)
            asyncio._set_running_loop(None)

    def __exit__(self, *_: object) -> None:
        asyncio._set_running_loop(self._loop)
        if self._loop is not None and self._task is not None:
            asyncio._enter_task(self._loop, self._task)

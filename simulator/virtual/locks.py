"""Locks that a fiber can wait for. Each is a real lock too, since it may outlive the World that made it."""

import _thread
from collections import deque
from typing import Any

from greenlet import getcurrent

from .fibers import Wakeup
from .patches.registry import current_process
from .process import Process


class Lock:
    def __init__(self) -> None:
        self._real = _thread.allocate_lock()
        self._waiters: deque[Wakeup] = deque()
        self._taken_in: Process | None = None

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        process = current_process()
        if process is not None and process.fibers.current is not None:
            process.hooks.contend("lock")
        return self._take(blocking, timeout)

    def _take(self, blocking: bool, timeout: float) -> bool:
        if self._holder_died():
            self._taken_in = None
            self._real.release()
        process = current_process()
        if process is None or not process.fibers.can_block():
            return self._real.acquire(blocking, timeout)
        deadline = process.clock.now + timeout
        while not self._real.acquire(False):
            if self._taken_in is None:
                # A real thread has it, and will let go in real time.
                self._real.acquire()
                break
            if not blocking or not self._wait(process, None if timeout < 0 else deadline - process.clock.now):
                return False
        self._taken_in = process
        return True

    def _holder_died(self) -> bool:
        holder = self._taken_in
        return holder is not None and holder.fibers.dying and holder is not current_process()

    def _wait(self, process: Process, timeout: float | None) -> bool:
        wakeup = Wakeup(process.fibers)
        self._waiters.append(wakeup)
        try:
            return wakeup.wait(timeout)
        finally:
            if wakeup in self._waiters:
                self._waiters.remove(wakeup)

    def release(self) -> None:
        self._taken_in = None
        self._real.release()
        if self._waiters:
            self._waiters.popleft().release()

    def locked(self) -> bool:
        return self._real.locked() and not self._holder_died()

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def _at_fork_reinit(self) -> None:
        self.__init__()

    # The rest is what `threading.Condition` calls. It passes no gate, being in the middle of a wait.

    def _is_owned(self) -> bool:
        return self.locked()

    def _release_save(self) -> Any:
        self.release()

    def _acquire_restore(self, state: Any) -> None:
        self._take(True, -1)


class RLock(Lock):
    """Owned by a greenlet, of which every real thread has one of its own."""

    def __init__(self) -> None:
        super().__init__()
        self._owner: object = None
        self._depth = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if self._is_owned():
            self._depth += 1
        elif super().acquire(blocking, timeout):
            self._owner, self._depth = getcurrent(), 1
        else:
            return False
        return True

    def release(self) -> None:
        if not self._is_owned():
            raise RuntimeError("cannot release un-acquired lock")
        self._depth -= 1
        if not self._depth:
            self._release_save()

    def _is_owned(self) -> bool:
        return self._owner is getcurrent()

    def _recursion_count(self) -> int:
        return self._depth if self._is_owned() else 0

    def _release_save(self) -> Any:
        depth, self._owner = self._depth, None
        super().release()
        return depth

    def _acquire_restore(self, state: Any) -> None:
        self._take(True, -1)
        self._owner, self._depth = getcurrent(), state

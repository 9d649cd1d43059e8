"""Jobs, and the pools of fibers that run them."""

import concurrent.futures
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .errors import Killed
from .fibers import Fibers, Wakeup
from .remains import release_locals

T = TypeVar("T")


class Job(Generic[T]):
    def __init__(self, fibers: Fibers, work: Callable[[], T]) -> None:
        self.future: concurrent.futures.Future[T] = concurrent.futures.Future()
        self._fibers = fibers
        self._work: Callable[[], T] | None = work

    def run(self) -> None:
        work, self._work = self._work, None
        if work is None or not self.future.set_running_or_notify_cancel():
            return
        try:
            result = work()
        except BaseException as error:
            if self._fibers.dying:
                release_locals(error)
                self.future.set_exception(Killed())
            else:
                self.future.set_exception(error)
        else:
            self.future.set_result(result)

    def unwind(self) -> None:
        """Cancel a job that never started, so that nothing waits for it once threads are real again."""
        if self._work is not None:
            try:
                self.future.cancel()
            finally:
                self.run()


class Pool:
    """Runs jobs in the order given, at most `max_workers` at a time."""

    def __init__(self, fibers: Fibers, max_workers: int, initializer: Callable[[], object] | None) -> None:
        self._fibers = fibers
        self._max_workers = max_workers
        self._initializer = initializer
        self._queue: deque[Job[Any]] = deque()
        self._workers = 0
        self._joiners: list[Wakeup] = []

    def submit(self, job: Job[Any]) -> None:
        self._queue.append(job)
        if self._workers < self._max_workers:
            self._workers += 1
            self._fibers.spawn(self._work)

    def cancel_queued(self) -> None:
        for job in list(self._queue):
            job.future.cancel()

    def join(self) -> None:
        if self._workers:
            wakeup = Wakeup(self._fibers)
            self._joiners.append(wakeup)
            wakeup.wait()

    def _work(self) -> None:
        try:
            if self._initializer is not None and self._queue:
                self._initializer()
            while self._queue and not self._fibers.dying:
                self._fibers.steps += 1
                self._queue.popleft().run()
                if self._queue:
                    # Whoever waited for that job gets the chance to cancel the next.
                    self._fibers.give_way()
        finally:
            self._workers -= 1
            while self._joiners and not self._workers:
                self._joiners.pop(0).release()

"""Worker processes, for `fuzz` and `certify`."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Generator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from pebble import ProcessExpired, ProcessPool
from pebble.pool.process import PoolManager

from ..spec.errors import HarnessError

# A worker that spends this many seconds on a block of seeds has hung.
PATIENCE = 120.0


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def fate_of_worker(error: ProcessExpired | TimeoutError) -> str:
    return f"died (exit code {error.exitcode})" if isinstance(error, ProcessExpired) else "hung"


@contextmanager
def worker_pool(workers: int) -> Generator[ProcessPool]:
    """The workers ignore Ctrl-C. It is left to the main process, which stops them as it leaves."""
    # A forked worker has the engine imported already.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool: Any = ProcessPool(workers, context=context)
    pool._pool_manager = _OrderlyManager(pool._context, context)
    try:
        yield pool
    except BrokenProcessPool as error:
        raise HarnessError(f"the worker processes failed ({error}); try again with --jobs 1") from error
    finally:
        pool.stop()
        pool.join()


class _OrderlyManager(PoolManager):
    """Takes in a worker's death only after all that the worker sent.

    pebble does the two in different threads. If the death overtakes the word of which task the worker
    took, that task waits out its whole timeout, or else the pool is given up as broken.
    """

    def __init__(self, context: Any, mp_context: Any) -> None:
        super().__init__(context, mp_context)
        self._deaths: deque[tuple[int, int]] = deque()

    def handle_worker_expiration(self, expiration: tuple[int, int]) -> None:
        self._deaths.append(expiration)

    def process_next_message(self, timeout: float) -> None:
        stock: Any = super()
        channel: Any = self.worker_manager.pool_channel
        try:
            takes_death = self._deaths and not channel.poll(0)
        except OSError:
            # The pool has been stopped meanwhile.
            return
        if takes_death:
            stock.handle_worker_expiration(self._deaths.popleft())
        else:
            stock.process_next_message(timeout)

"""`concurrent.futures` on fibers."""

import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ..futures import SeededConcurrentFuture
from ..pool import Pool
from ..process import Process
from .registry import simulates

T = TypeVar("T")

DEFAULT_WORKERS = 32
"""Python's default on a large machine. On a small one it depends on the number of CPUs."""

_real_future_init = vars(Future)["__init__"]
_real_executor_init = ThreadPoolExecutor.__init__
_real_shutdown = ThreadPoolExecutor.shutdown


@simulates(Future, "__init__")
def init_future(process: Process, future: Any) -> None:
    _real_future_init(future)
    # Changing the instance's class, not `Future.__hash__`, keeps every hash valid across entry and exit.
    if future.__class__ is Future:
        future.__class__ = SeededConcurrentFuture
        future.hashes = process.hashes


@simulates(ThreadPoolExecutor, "__init__")
def init_executor(
    _: Process, executor: ThreadPoolExecutor, max_workers: int | None = None, *args: Any, **kwargs: Any
) -> None:
    _real_executor_init(executor, DEFAULT_WORKERS if max_workers is None else max_workers, *args, **kwargs)


@simulates(ThreadPoolExecutor, "submit")
def submit(process: Process, executor: Any, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
    if executor._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")
    if executor not in process.pools:
        initializer = getattr(executor, "_initializer", None)
        prepare = initializer and functools.partial(initializer, *executor._initargs)
        process.pools[executor] = Pool(process.fibers, executor._max_workers, prepare)
    job = process.new_job(process.hooks.spawned(functools.partial(fn, *args, **kwargs)))
    process.pools[executor].submit(job)
    return job.future


@simulates(ThreadPoolExecutor, "shutdown")
def shutdown(
    process: Process, executor: ThreadPoolExecutor, wait: bool = True, *, cancel_futures: bool = False
) -> None:
    _real_shutdown(executor, wait, cancel_futures=cancel_futures)
    if (pool := process.pools.get(executor)) is None:
        return
    if cancel_futures:
        pool.cancel_queued()
    if wait and process.fibers.can_block():
        pool.join()

"""Does a piece of work for each of many items, on one core or several, and gives the results in order."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool

from ...spec.errors import HarnessError
from ..workers import PATIENCE
from .subjects import Subject, engine_subject

Item = TypeVar("Item")
Result = TypeVar("Result")


class Crew:
    """Each worker finds the engine for itself, by its name. Without workers, the work is done here."""

    def __init__(self, pool: ProcessPool | None) -> None:
        self._pool: Any = pool

    def map(
        self, work: Callable[[Subject, Item], Result], subject: Subject, items: Sequence[Item], block: int = 1
    ) -> Iterator[Result]:
        if self._pool is None:
            yield from map(partial(work, subject), items)
            return
        job = partial(_do, work, subject.engine)
        try:
            yield from self._pool.map(job, items, chunksize=block, timeout=5 * PATIENCE).result()
        except (ProcessExpired, TimeoutError) as error:
            fate = "hung" if isinstance(error, TimeoutError) else f"died (exit code {error.exitcode})"
            raise HarnessError(f"a worker process {fate}; try again with --jobs 1 to see where") from None


@contextmanager
def hire(workers: int) -> Generator[Crew]:
    if workers == 1:
        yield Crew(None)
        return
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPool(workers, 0, signal.signal, (signal.SIGINT, signal.SIG_IGN), context)
    try:
        yield Crew(pool)
    finally:
        pool.stop()
        pool.join()


_subject = cache(engine_subject)


def _do(work: Callable[[Subject, Item], Result], engine: str, item: Item) -> Result:
    return work(_subject(engine), item)

"""Does a piece of work for each of many items, on one core or several, and gives the results in order."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool

from ...spec.errors import HarnessError
from ..pool import PATIENCE, fate_of_worker, worker_pool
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
            fate = fate_of_worker(error)
            raise HarnessError(f"a worker process {fate}; try again with --jobs 1 to see where") from None


@contextmanager
def hire(workers: int) -> Generator[Crew]:
    if workers == 1:
        yield Crew(None)
        return
    with worker_pool(workers) as pool:
        yield Crew(pool)


_subject = cache(engine_subject)


def _do(work: Callable[[Subject, Item], Result], engine: str, item: Item) -> Result:
    return work(_subject(engine), item)

"""Runs a range of seeds, on one core or on several, and gives their results in seed order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from attrs import define, field, frozen
from pebble import ProcessExpired, ProcessPool

from ..simulator.target import Target
from .causes import Cause
from .engines import find_engine
from .pool import PATIENCE, count_cores, fate_of_worker, worker_pool
from .reduction import Shrunk, shrink_hit
from .seeds import Search, SeedResult, summarise_seed

T = TypeVar("T")

# Without `jobs`, the other cores are called on once a search has lasted this many seconds.
_SOLO_SECONDS = 0.5
_BLOCK_SECONDS = 0.2
# How many blocks each worker may run ahead while a hit is being shrunk.
_BLOCKS_AHEAD = 16
_SHRINKING_PATIENCE = 10 * PATIENCE
# A pool that breaks leaves its queued tasks unsettled, so a wait looks at the pool this often.
_POLL_SECONDS = 1.0


@frozen
class Lost:
    """A seed that took its worker down with it."""

    seed: int
    reason: str


# A seed's result comes with any of its hits that a worker has shrunk already.
Outcome = tuple[SeedResult | Lost, dict[Cause, Shrunk]]


def run_seeds(
    target: Target, search: Search, seeds: Iterator[int], jobs: int | None, is_new: Callable[[Cause], bool]
) -> Generator[Outcome]:
    """`is_new` tells whether a hit is still worth shrinking. Closing the generator stops the workers."""
    workers = jobs or count_cores()
    began, done, spent = time.perf_counter(), 0, 0.0
    while workers == 1 or (not jobs and time.perf_counter() - began < _SOLO_SECONDS):
        if (seed := next(seeds, None)) is None:
            return
        spent -= time.perf_counter()
        result = summarise_seed(target, search, seed)
        done, spent = done + 1, spent + time.perf_counter()
        yield result, {}
    with worker_pool(workers) as pool:
        yield from _Foreman(pool, workers, search, seeds, is_new, done, spent).outcomes()


_Block = tuple[list[int], Future[tuple[list[SeedResult], float]]]


@define
class _Foreman:
    """Keeps the workers busy, with hits that will probably need shrinking before further seeds."""

    pool: ProcessPool
    workers: int
    search: Search
    seeds: Iterator[int]
    is_new: Callable[[Cause], bool]
    # The seeds run so far and their seconds, by which blocks are sized.
    done: int
    spent: float
    blocks: deque[_Block] = field(factory=deque[_Block])
    running: set[Future[Any]] = field(factory=set[Future[Any]])
    suspects: list[tuple[int, Cause]] = field(factory=list[tuple[int, Cause]])
    shrinks: dict[tuple[int, Cause], Future[Shrunk]] = field(factory=dict[tuple[int, Cause], Future[Shrunk]])

    def outcomes(self) -> Iterator[Outcome]:
        self._hand_out()
        while self.blocks:
            seeds, block = self.blocks[0]
            try:
                results, _ = self._result(block)
            except (ProcessExpired, TimeoutError) as error:
                self.blocks.popleft()
                if len(seeds) == 1:
                    yield Lost(seeds[0], f"its worker {fate_of_worker(error)}"), {}
                else:
                    self.blocks.extendleft(reversed([self._start_block([seed]) for seed in seeds]))
            else:
                yield from map(self._with_shrunk_hits, results)
                self.blocks.popleft()
            self._hand_out()

    def _with_shrunk_hits(self, result: SeedResult) -> Outcome:
        try:
            return result, {
                hit: self._result(self._start_shrink(result.seed, hit))
                for hit in result.hits
                if self.is_new(hit)
            }
        except (ProcessExpired, TimeoutError) as error:
            return Lost(result.seed, f"its worker {fate_of_worker(error)} while it was being shrunk"), {}
        finally:
            if result.hits:
                self.suspects = [each for each in self.suspects if each[0] > result.seed]
                self.shrinks = {key: each for key, each in self.shrinks.items() if key[0] > result.seed}

    def _result(self, future: Future[T]) -> T:
        while not future.done():
            self._hand_out()
            wait({future, *self.running}, _POLL_SECONDS, FIRST_COMPLETED)
        return future.result()

    def _hand_out(self) -> None:
        if not self.pool.active:
            raise BrokenProcessPool("their pool has stopped")
        ended = {future for future in self.running if future.done()}
        for _, block in self.blocks:
            if block in ended and not block.exception():
                results, seconds = block.result()
                self.done, self.spent = self.done + len(results), self.spent + seconds
                self.suspects += [(each.seed, hit) for each in results for hit in each.hits]
        self.running -= ended
        self.suspects = sorted(
            (each for each in self.suspects if self.is_new(each[1])), key=lambda each: each[0]
        )
        for seed, hit in self.suspects:
            # An earlier hit of the same kind is likely to explain this one.
            waits = any(each.sign == hit.sign for _, each in self.shrinks)
            if not waits and len(self.running) <= self.workers:
                self._start_shrink(seed, hit)
        size = max(1, min(self.done, int(self.done * _BLOCK_SECONDS / self.spent))) if self.spent else 1
        while len(self.running) <= self.workers and len(self.blocks) < self.workers * _BLOCKS_AHEAD:
            if not (seeds := list(islice(self.seeds, size))):
                break
            self.blocks.append(self._start_block(seeds))

    def _start_block(self, seeds: list[int]) -> _Block:
        return seeds, self._start(_run_block, PATIENCE, seeds)

    def _start_shrink(self, seed: int, hit: Cause) -> Future[Shrunk]:
        if (seed, hit) not in self.shrinks:
            self.shrinks[seed, hit] = self._start(_shrink, _SHRINKING_PATIENCE, seed, hit)
        return self.shrinks[seed, hit]

    def _start(self, work: Callable[..., T], patience: float, *arguments: object) -> Future[T]:
        future = self.pool.schedule(work, (self.search, *arguments), timeout=patience)
        self.running.add(future)
        return future


_find_engine = cache(find_engine)


def _run_block(search: Search, seeds: list[int]) -> tuple[list[SeedResult], float]:
    target, began = _find_engine(search.engine), time.perf_counter()
    return [summarise_seed(target, search, seed) for seed in seeds], time.perf_counter() - began


def _shrink(search: Search, seed: int, hit: Cause) -> Shrunk:
    return shrink_hit(_find_engine(search.engine), search, seed, hit)

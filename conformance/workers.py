"""Runs a range of seeds, on one core or on several, and gives their results in seed order."""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import islice

from ..simulator.target import Target
from ..spec.errors import HarnessError
from .engines import find_engine
from .seeds import Search, SeedResult, summarise_seed

# Without `jobs`, the other cores are called on once a search has lasted this many seconds.
_SOLO_SECONDS = 1.0
_BLOCK_SECONDS = 0.2
# How far workers may run ahead while a hit is being shrunk.
_BLOCKS_AHEAD = 16


def run_seeds(
    target: Target, search: Search, seeds: Iterator[int], jobs: int | None
) -> Generator[SeedResult]:
    """Closing the generator stops the workers."""
    workers = jobs or count_cores()
    solo = _BLOCK_SECONDS if jobs else _SOLO_SECONDS
    done, spent = 0, 0.0
    for seed in seeds:
        began = time.perf_counter()
        result = summarise_seed(target, search, seed)
        done, spent = done + 1, spent + time.perf_counter() - began
        yield result
        if workers > 1 and spent > solo:
            yield from _in_parallel(search, seeds, workers, max(1, int(done * _BLOCK_SECONDS / spent)))


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _in_parallel(search: Search, seeds: Iterator[int], workers: int, block_size: int) -> Iterator[SeedResult]:
    # A forked worker has the engine imported already.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    blocks: deque[tuple[list[int], Future[list[SeedResult]]]] = deque()
    try:
        while True:
            while len(blocks) < workers * _BLOCKS_AHEAD and (block := list(islice(seeds, block_size))):
                blocks.append((block, pool.submit(_run_block, search, block)))
            if not blocks:
                return
            yield from blocks[0][1].result()
            blocks.popleft()
    except BrokenProcessPool:
        raise HarnessError(f"a worker process died, at seed {blocks[0][0][0]} or a later one") from None
    finally:
        pool.shutdown(cancel_futures=True)


_find_engine = cache(find_engine)


def _run_block(search: Search, block: list[int]) -> list[SeedResult]:
    return [summarise_seed(_find_engine(search.engine), search, seed) for seed in block]

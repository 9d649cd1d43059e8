"""Futures and tasks that hash from a seed, so that a set of them iterates in a repeatable order."""

import asyncio
import concurrent.futures
import contextvars
import gc
import inspect
import itertools
from collections.abc import Coroutine, Iterator
from types import CoroutineType, FrameType
from typing import Any, TypeVar

from .errors import Killed
from .fibers import MAX_KILL_ATTEMPTS, keep_forever

T = TypeVar("T")

RealFuture = asyncio.Future


def seeded_hashes(seed: int) -> Iterator[int]:
    return map(hash, zip(itertools.repeat(seed), itertools.count()))


class SeededHash:
    """Draws its hash on first use: Python versions differ in how many unhashed futures asyncio makes."""

    hashes: Iterator[int]
    _hash: int | None = None

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = next(self.hashes)
        return self._hash


class SeededFuture(SeededHash, asyncio.Future[T]):
    pass


class SeededConcurrentFuture(SeededHash, concurrent.futures.Future[T]):
    pass


class SeededTask(SeededHash, asyncio.Task[T]):
    def __init__(
        self,
        coro: Coroutine[Any, Any, T],
        *,
        loop: asyncio.AbstractEventLoop,
        name: str,
        context: contextvars.Context,
        hashes: Iterator[int],
    ) -> None:
        self.hashes = hashes
        self._coroutine = coro
        self._own_context = context
        self._wrapped: list[Coroutine[Any, Any, Any]] = [
            each for each in gc.get_referents(coro) if type(each) is CoroutineType
        ]
        super().__init__(coro, loop=loop, name=name, context=context)

    def stack(self) -> list[FrameType]:
        frames: list[FrameType] = []
        awaited: Any = self._coroutine
        while frame := getattr(awaited, "cr_frame", None):
            frames.append(frame)
            awaited = awaited.cr_await
        return frames

    def unwind(self) -> None:
        try:
            if not self.done():
                self._kill()
        finally:
            # A task that wraps a coroutine and is cancelled early leaves it to warn of never being awaited.
            for wrapped in self._wrapped:
                if inspect.getcoroutinestate(wrapped) == inspect.CORO_CREATED:
                    wrapped.close()

    def _kill(self) -> None:
        """Drive the coroutine to its end by hand, because a dead process runs no more callbacks."""
        loop = self.get_loop()
        asyncio._set_running_loop(loop)
        asyncio._enter_task(loop, self)
        try:
            self._own_context.run(kill_coroutine, self._coroutine)
        finally:
            asyncio._leave_task(loop, self)
            asyncio._set_running_loop(None)
            # `Task.cancel` only asks the coroutine to stop; this marks the task itself.
            RealFuture[T].cancel(self)


def kill_coroutine(coro: Coroutine[Any, Any, object]) -> None:
    """Throw `Killed` at every `await` until the coroutine ends, and raise what it ends with."""
    for _ in range(MAX_KILL_ATTEMPTS):
        coro.throw(Killed())
    keep_forever(coro)

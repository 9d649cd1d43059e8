"""Closes abandoned async generators at moments that do not depend on the garbage collector."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncGenerator
from types import AsyncGeneratorType
from typing import Any, cast

from .errors import Killed
from .fibers import MAX_KILL_ATTEMPTS, Fibers, keep_forever
from .futures import kill_coroutine
from .remains import Remains


class Generators:
    """The interpreter's async generator hooks for one process.

    A generator that loses its last reference is closed by a new task, as under asyncio: that moment is
    repeatable. One that only the collector finds is left alone until the process ends.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop, fibers: Fibers, remains: Remains) -> None:
        self.collecting = False
        self._loop = loop
        self._fibers = fibers
        self._remains = remains
        self._by_address: dict[int, _Started] = {}

    def on_first_iteration(self, generator: AsyncGenerator[Any, Any]) -> None:
        started = _Started(cast(AsyncGeneratorType[Any, Any], generator), self._loop, self._remains)
        self._by_address[id(generator)] = started
        self._remains.add(started)

    def on_abandoned(self, generator: AsyncGenerator[Any, Any]) -> None:
        # Weak references are cleared before this hook runs.
        self._by_address[id(generator)].rescued = cast(AsyncGeneratorType[Any, Any], generator)
        if not (self.collecting or self._fibers.dying):
            self._loop.create_task(_close(generator))


async def _close(generator: AsyncGenerator[Any, Any]) -> None:
    await generator.aclose()


class _Started:
    def __init__(
        self, generator: AsyncGeneratorType[Any, Any], loop: asyncio.AbstractEventLoop, remains: Remains
    ) -> None:
        self.rescued: AsyncGeneratorType[Any, Any] | None = None
        self._reference = weakref.ref(generator)
        self._loop = loop
        self._remains = remains
        self._attempts = 0

    def unwind(self) -> None:
        generator = self.rescued or self._reference()
        if generator is None or generator.ag_frame is None:
            return
        self._attempts += 1
        if self._attempts > MAX_KILL_ATTEMPTS:
            keep_forever(generator)
            return
        # Look again later: a younger task may be inside it, or it may answer `Killed` with a value.
        self._remains.add(self)
        if generator.ag_running:
            return
        asyncio._set_running_loop(self._loop)
        try:
            throwing = generator.athrow(Killed())
            with contextlib.suppress(StopIteration):
                throwing.send(None)
                kill_coroutine(throwing)
        finally:
            asyncio._set_running_loop(None)

"""The driver's handle on a simulation."""

import asyncio
import concurrent.futures
import contextvars
import functools
import gc
import sys
import threading
from collections.abc import Callable, Container, Coroutine
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from . import patches
from .clock import Clock
from .futures import seeded_hashes
from .hooks import Hooks
from .preemption import preempt
from .process import Process
from .watchdog import Watchdog

T = TypeVar("T")

_one_at_a_time = threading.Lock()


class World:
    """A context in which time, randomness, asyncio and thread pools are simulated on the calling thread.

    `patience` is how many real seconds may pass without progress before `Blocked` is raised.
    """

    def __init__(self, seed: int = 0, *, patience: float = 30.0, hooks: Hooks | None = None) -> None:
        self._hooks = hooks or Hooks()
        self.callback_errors: list[BaseException] = []
        """What escaped from event loop callbacks, which asyncio would have logged."""
        self._seed = seed
        self._patience = patience
        self._clock = Clock()
        self._hashes = seeded_hashes(seed)
        self._process: Process | None = None
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        if not _one_at_a_time.acquire(blocking=False):
            raise RuntimeError("another World is entered, and a Python process can hold only one at a time")
        with ExitStack() as undo:
            undo.callback(_one_at_a_time.release)
            self._clock = self._hooks.new_clock()
            self._hashes = seeded_hashes(self._seed)
            self._pause_collector(undo)
            undo.callback(sys.set_asyncgen_hooks, *sys.get_asyncgen_hooks())
            undo.callback(setattr, self, "_process", None)
            patches.apply(self._seed, undo)
            self._start_process()
            watchdog = Watchdog(self._patience, self._progress, self._interrupt)
            undo.callback(watchdog.disarm)
            watchdog.arm()
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._undo:
            self._driven().kill()

    @property
    def now(self) -> float:
        """Virtual seconds since entry."""
        return self._clock.now

    def start_task(self, coro: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Schedule a coroutine, to start at the next `settle`."""
        return self._running().loop.create_task(coro)

    def start_thread(self, fn: Callable[[], T]) -> concurrent.futures.Future[T]:
        """Schedule a simulated thread, to start at the next `settle` with a copy of this context."""
        process = self._running()
        job = process.new_job(functools.partial(contextvars.copy_context().run, fn))
        process.fibers.spawn(job.run)
        return job.future

    def future(self) -> asyncio.Future[Any]:
        """A future for coroutines to wait on. It belongs to the process, so a `kill` makes it useless."""
        return self._running().loop.create_future()

    def settle(self) -> None:
        """Run until everything waits, without moving the clock. Raises `Livelock` if that never happens."""
        self._driven().fibers.settle()

    def preempt(self, modules: Container[str], package: str) -> None:
        """From now on, threads take turns whenever one of these modules calls a function of the package."""
        preempt(modules, package, self._undo)

    def next_timer(self) -> float | None:
        """The earliest time at which some sleep or timeout ends."""
        return self._clock.next_deadline()

    def advance(self, to: float) -> None:
        """Move the clock forward. The timers that fall due run at the next `settle`."""
        self._clock.advance(to)

    def kill(self) -> None:
        """Crash the process and start an empty one. The clock goes on.

        Tasks, async generators and threads are unwound with `Killed`, oldest first and in silence.
        """
        process = self._driven()
        try:
            process.kill()
        finally:
            self._start_process()

    @property
    def process(self) -> Process:
        return self._running()

    def _running(self) -> Process:
        if self._process is None:
            raise RuntimeError("this World is not entered")
        return self._process

    def _driven(self) -> Process:
        process = self._running()
        if process.fibers.can_block():
            raise RuntimeError("simulated code cannot drive its own World")
        return process

    def _start_process(self) -> None:
        self._process = process = Process(self._clock, self._hashes, self.callback_errors, self._hooks)
        patches.direct_to(process)
        self._hooks.process_started(process)
        sys.set_asyncgen_hooks(process.generators.on_first_iteration, process.generators.on_abandoned)

    def _pause_collector(self, undo: ExitStack) -> None:
        """When a collection falls depends on all earlier allocation, and finalisers can be observed."""
        if gc.isenabled():
            undo.callback(gc.enable)
            gc.disable()
        gc.callbacks.append(self._on_collection)
        undo.callback(gc.callbacks.remove, self._on_collection)

    def _on_collection(self, phase: str, _info: dict[str, int]) -> None:
        if self._process is not None:
            self._process.generators.collecting = phase == "start"

    def _progress(self) -> object:
        fibers = self._running().fibers
        return fibers, fibers.steps

    def _interrupt(self, error: BaseException) -> None:
        self._running().fibers.interrupt(error)

"""An asyncio event loop on the virtual clock."""

import asyncio
import contextvars
import itertools
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

from .fibers import Fiber, Fibers
from .futures import SeededFuture, SeededTask
from .remains import Remains

T = TypeVar("T")


class VirtualLoop(asyncio.BaseEventLoop):
    """Runs in a fiber of its own, so a callback that blocks stalls the loop while threads carry on."""

    def __init__(
        self, fibers: Fibers, remains: Remains, hashes: Iterator[int], callback_errors: list[BaseException]
    ) -> None:
        self.hashes = hashes
        self._fibers = fibers
        self._clock = fibers.clock
        self._remains = remains
        self._callback_errors = callback_errors
        self._handles: deque[asyncio.Handle] = deque()
        self._overdue: list[asyncio.Handle] = []
        self._task_numbers = itertools.count(1)
        self._awake = False
        self._fiber: Fiber | None = None
        self._set_up()

    def _set_up(self) -> None:
        super().__init__()

    def set_debug(self, enabled: bool) -> None:
        """Debug mode stays off whatever the environment says, because it schedules callbacks of its own."""
        self._debug = False

    # Every future and callback asks, and this says False without a Python call.
    get_debug = bool  # pyright: ignore[reportAssignmentType]

    def time(self) -> float:
        return self._clock.now

    def is_running(self) -> bool:
        return not self._fibers.dying

    def is_closed(self) -> bool:
        return self._fibers.dying

    def __del__(self) -> None:
        """There is no selector to warn about."""

    def call_soon(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, callback: Callable[..., object], *args: Any, context: contextvars.Context | None = None
    ) -> asyncio.Handle:
        handle = asyncio.Handle(callback, args, self, context)
        self.enqueue(handle)
        return handle

    call_soon_threadsafe = call_soon  # pyright: ignore[reportAssignmentType]

    def call_at(  # pyright: ignore[reportIncompatibleMethodOverride]
        self,
        when: float,
        callback: Callable[..., object],
        *args: Any,
        context: contextvars.Context | None = None,
    ) -> asyncio.TimerHandle:
        timer = _Timer(when, callback, args, self, context)
        if when > self._clock.now:
            self._clock.schedule(when, timer)
        elif not self._fibers.dying:
            self._overdue.append(timer)
            if not self._awake:
                self._wake()
        return timer

    def create_future(self) -> asyncio.Future[Any]:
        future: SeededFuture[Any] = SeededFuture(loop=self)
        future.hashes = self.hashes
        return future

    def create_task(  # pyright: ignore[reportIncompatibleMethodOverride]
        self,
        coro: Coroutine[Any, Any, T],
        *,
        name: str | None = None,
        context: contextvars.Context | None = None,
        eager_start: bool | None = None,
    ) -> asyncio.Task[T]:
        """Tasks never start eagerly, because Python 3.11 cannot do so."""
        task = SeededTask(
            coro,
            loop=self,
            name=f"Task-{next(self._task_numbers)}" if name is None else name,
            context=contextvars.copy_context() if context is None else context,
            hashes=self.hashes,
        )
        self._remains.add(task)
        return task

    def default_exception_handler(self, context: dict[str, Any]) -> None:
        # The other reports, such as "never retrieved", come whenever the collector happens to run.
        if "handle" in context and not self._fibers.dying:
            self._callback_errors.append(context["exception"])

    def enqueue(self, handle: asyncio.Handle) -> None:
        if not self._fibers.dying:
            self._handles.append(handle)
            if not self._awake:
                self._wake()

    def drop_callbacks(self) -> None:
        self._handles.clear()
        self._overdue.clear()

    def _wake(self) -> None:
        self._awake = True
        if self._fiber is None:
            self._fibers.spawn(self._serve)
        else:
            self._fibers.runnable.append(self._fiber)

    def _serve(self) -> None:
        fibers = self._fibers
        self._fiber = fibers.current
        asyncio._set_running_loop(self)
        try:
            while not fibers.dying:
                self._run_one_round()
                if not (self._handles or self._overdue):
                    self._awake = False
                    fibers.suspend()
                elif fibers.runnable or fibers.steps > fibers.step_limit:
                    fibers.give_way()
        finally:
            asyncio._set_running_loop(None)

    def _run_one_round(self) -> None:
        fibers, handles = self._fibers, self._handles
        if self._overdue:
            handles.extend(self._overdue)
            self._overdue.clear()
        for _ in range(len(handles)):
            if fibers.dying:
                return
            handle = handles.popleft()
            if not handle.cancelled():
                fibers.steps += 1
                try:
                    handle._run()  # pyright: ignore[reportPrivateUsage]
                except (KeyboardInterrupt, SystemExit) as error:
                    fibers.interrupt(error)


class _Timer(asyncio.TimerHandle):
    __slots__ = ()
    _loop: VirtualLoop

    def fire(self) -> None:
        self._loop.enqueue(self)

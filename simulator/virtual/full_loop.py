"""The rest of an event loop: being run by a simulated thread, and real sockets and child processes."""

import asyncio
import os
import selectors
from collections.abc import Awaitable
from typing import Any, TypeVar

from .fibers import Wakeup
from .loop import VirtualLoop

T = TypeVar("T")

_SelectorLoop: Any = asyncio.SelectorEventLoop


class FullLoop(VirtualLoop, _SelectorLoop):
    """Real I/O makes progress only when the driver calls `poll`."""

    _stopped: Wakeup | None = None

    def _set_up(self) -> None:
        # The default selector holds a descriptor, and most runs never need one.
        _SelectorLoop.__init__(self, selectors.SelectSelector())

    def _make_self_pipe(self) -> None:
        """No other OS thread wakes it."""

    def _add_callback(self, handle: asyncio.Handle) -> None:
        self.enqueue(handle)

    def has_io(self) -> bool:
        return bool(self._selector.get_map())

    def poll(self, seconds: float) -> bool:
        """Wait in real time for a socket or a pipe, and say whether one was ready."""
        ready = self._selector.select(seconds)
        self._process_events(ready)
        return bool(ready)

    async def _make_subprocess_transport(self, protocol: Any, *args: Any, **kwargs: Any) -> Any:
        """Hears of the child's end through a descriptor, since asyncio's own way may take a thread."""
        connected = self.create_future()
        transport = vars(asyncio.unix_events)["_UnixSubprocessTransport"](
            self, protocol, *args, waiter=connected, **kwargs
        )
        child = os.pidfd_open(transport.get_pid())

        def reap() -> None:
            self.remove_reader(child)
            os.close(child)
            transport._process_exited(transport.get_extra_info("subprocess").wait())

        await connected
        self.add_reader(child, reap)
        return transport

    def run_forever(self) -> None:
        if asyncio._get_running_loop() is not None:
            raise RuntimeError("This event loop is already running")
        self._stopped = Wakeup(self._fibers)
        self._stopped.wait()

    def run_until_complete(self, future: Awaitable[T]) -> T:  # pyright: ignore[reportIncompatibleMethodOverride]
        task = asyncio.ensure_future(future, loop=self)
        task.add_done_callback(lambda _: self.stop())
        self.run_forever()
        return task.result()

    def stop(self) -> None:
        if self._stopped is not None:
            self._stopped.release()

    def close(self) -> None:
        """It ends with its process."""

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """Its threads end with their jobs."""

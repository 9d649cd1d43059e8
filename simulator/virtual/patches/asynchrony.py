"""The parts of asyncio that bypass the loop's factories, or order events differently by Python version."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

from ..futures import RealFuture, SeededHash
from ..loop import VirtualLoop
from ..process import Process
from .registry import on_virtual_loop, simulates, substitute

T = TypeVar("T")

_real_gather: Any = asyncio.gather
_real_wait_for = asyncio.wait_for
_RealGatheringFuture: Any = vars(asyncio.tasks)["_GatheringFuture"]


class _PosesAsFuture(type):
    """`asyncio.Future` is built in and cannot be changed, so its name is pointed at a look-alike."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Future:
            return super().__call__(*args, **kwargs)
        loop = kwargs.get("loop") or asyncio._get_running_loop()
        return loop.create_future() if isinstance(loop, VirtualLoop) else RealFuture[Any](*args, **kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, RealFuture) if cls is Future else super().__instancecheck__(instance)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, RealFuture) if cls is Future else super().__subclasscheck__(subclass)


class Future(asyncio.Future[T], metaclass=_PosesAsFuture):
    pass


substitute(asyncio, "Future", Future)


class _SeededGatheringFuture(SeededHash, _RealGatheringFuture):
    pass


@simulates(asyncio.tasks, "_GatheringFuture", when=on_virtual_loop)
def gathering_future(process: Process, *args: Any, **kwargs: Any) -> Any:
    future = _SeededGatheringFuture(*args, **kwargs)
    future.hashes = process.hashes
    return future


@simulates(asyncio, "eager_task_factory", when=on_virtual_loop)
def start_lazily(
    _: Process, loop: VirtualLoop, coro: Coroutine[Any, Any, T], **kwargs: Any
) -> asyncio.Task[T]:
    return loop.create_task(coro, **kwargs)


@simulates(asyncio, "wait_for")
async def wait_for(_: Process, fut: Awaitable[T], timeout: float | None) -> T:
    """As from Python 3.12, where the awaitable runs in the caller's task and not in one of its own."""
    if timeout is not None and timeout <= 0:
        return await _real_wait_for(fut, timeout)
    async with asyncio.timeout(timeout):
        return await fut


@simulates(asyncio, "gather", when=on_virtual_loop)
def gather(_: Process, *awaitables: Any, return_exceptions: bool = False) -> asyncio.Future[Any]:
    """As in Python 3.11, where a future that is already done is noticed only in the loop's next round."""
    done = [each for each in awaitables if asyncio.isfuture(each) and each.done()]
    if not done:
        return _real_gather(*awaitables, return_exceptions=return_exceptions)
    twins = {id(each): (each, asyncio.get_running_loop().create_future()) for each in done}
    pending = [twins[id(each)][1] if id(each) in twins else each for each in awaitables]
    gathered = _real_gather(*pending, return_exceptions=return_exceptions)
    for original, twin in twins.values():
        if original.cancelled():
            twin.cancel()
        elif (error := original.exception()) is not None:
            twin.set_exception(error)
        else:
            twin.set_result(original.result())
    return gathered

"""Gates in asyncio's primitives, and random numbers and clocks that follow the strand and the scene."""

import asyncio
import functools
import random
import time
from collections.abc import Callable
from typing import Any

from ..virtual.patches.registry import Patches, in_simulated_code
from ..virtual.process import Process
from . import frames
from .scene import Scene

SEAMS = Patches()


def _in_application(process: Process) -> bool:
    return type(process.hooks) is Scene and process.fibers.current is not None


def _asked_by_user(process: Process) -> bool:
    return _in_application(process) and frames.called_by_user()


@SEAMS.simulates(asyncio.tasks, "__sleep0", when=_asked_by_user)
def yield_at_a_gate(process: Any) -> Any:
    return process.hooks.wait("sleep")


def _gate_before(owner: type, name: str, kind: str, state: tuple[str, ...] = ()) -> None:
    real = getattr(owner, name)

    @SEAMS.simulates(owner, name, when=_asked_by_user)
    async def gated(process: Any, primitive: Any, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportUnusedFunction]
        scene: Scene = process.hooks
        if state and id(primitive) not in scene.at_exit:
            # One that a module owns would carry a dead process's hold on it into the next.
            before = {each: getattr(primitive, each) for each in state}
            scene.at_exit[id(primitive)] = functools.partial(primitive.__dict__.update, before, _waiters=None)
        await scene.wait(kind)
        return await real(primitive, *args, **kwargs)


_gate_before(asyncio.Lock, "acquire", "lock", ("_locked",))
_gate_before(asyncio.Semaphore, "acquire", "lock", ("_value",))
_gate_before(asyncio.Queue, "put", "queue")
_gate_before(asyncio.Queue, "get", "queue")


def _per_strand(name: str) -> None:
    shared: Callable[..., Any] = getattr(random, name)

    @SEAMS.simulates(random, name, when=_in_application)
    def draw(process: Any, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportUnusedFunction]
        own = process.hooks.random()
        return (shared if own is None else getattr(own, name))(*args, **kwargs)


for _name in random.__all__:
    if isinstance(getattr(getattr(random, _name), "__self__", None), random.Random):
        _per_strand(_name)


@SEAMS.simulates(time, "perf_counter", when=in_simulated_code)
def perf_counter(_: Process) -> float:
    return time.monotonic()


@SEAMS.simulates(time, "perf_counter_ns", when=in_simulated_code)
def perf_counter_ns(_: Process) -> int:
    return time.monotonic_ns()

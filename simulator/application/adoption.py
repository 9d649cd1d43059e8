"""Brings under control what an application made, or took by name, before the exploration began.

A test module imports its graph first, so the graph's locks are real and its `from time import sleep` sleeps.
Those are swapped for simulated ones wherever the application's own modules, closures and objects hold them.
"""

import _thread
import functools
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from types import FunctionType, MethodType, ModuleType
from typing import Any, cast

from ..virtual import locks
from ..virtual.patches.registry import EVERY_WORLD
from .frames import is_users, is_users_module
from .frozen import type_of
from .surroundings import PATCH_SETS

MAX_OBJECTS = 50_000
MAX_ITEMS = 1_000
_LEADS_TO_NODES = ("langgraph.", "langchain.", "langchain_core.tools", "langchain_core.runnables")
ATOMS = frozenset({str, int, float, bool, bytes, type(None)})

Slot = tuple[Any, Callable[[Any], object] | None]


def adopt(roots: list[object], undo: ExitStack) -> None:
    swaps: dict[int, object] = {}
    for patches in (EVERY_WORLD, *PATCH_SETS):
        swaps |= patches.stand_ins()
    swaps.pop(id(None), None)
    waiting, seen = list(roots), dict[int, object]()
    while waiting and len(seen) < MAX_OBJECTS:
        holder = waiting.pop()
        if id(holder) in seen:
            continue
        seen[id(holder)] = holder
        for value, assign in list(slots(holder)):
            if type(value) in ATOMS:
                continue
            if id(value) not in swaps and (simulated := _simulated(value)) is not None:
                swaps[id(value)] = simulated
            if assign is not None and id(value) in swaps and not isinstance(value, ModuleType):
                undo.callback(assign, value)
                assign(swaps[id(value)])
            else:
                waiting.append(value)


def _simulated(value: object) -> object | None:
    cls = type(value)
    if cls is _thread.LockType:
        return locks.Lock()
    if cls is vars(_thread)["RLock"]:
        return locks.RLock()
    if cls is threading.Condition and not isinstance(vars(value)["_lock"], locks.Lock):
        return threading.Condition(cast(Any, locks.RLock()))
    if cls is vars(_thread)["_local"]:
        return threading.local()
    if cls.__module__ == "_queue" and cls.__name__ == "SimpleQueue" and cast(Any, value).empty():
        return queue.SimpleQueue[Any]()
    return None


def slots(holder: Any) -> Iterator[Slot]:
    """What `holder` refers to, each with the way to replace it if that is the application's to do."""
    cls = type_of(holder)
    if cls in (list, tuple, set):
        if len(holder) <= MAX_ITEMS:
            for at, item in enumerate(holder):
                yield item, functools.partial(holder.__setitem__, at) if cls is list else None
    elif issubclass(cls, dict):
        if len(holder) <= MAX_ITEMS:
            yield from (
                (item, functools.partial(holder.__setitem__, key))
                for key, item in cast(Any, dict).items(holder)
            )  # pyright: ignore
    elif cls is FunctionType:
        yield from _function_slots(holder)
    elif cls is MethodType:
        yield from ((holder.__self__, None), (holder.__func__, None))
    elif cls is functools.partial:
        yield from ((holder.func, None), (holder.args, None), (holder.keywords, None))
    elif issubclass(cls, ModuleType):
        if is_users_module(holder):
            yield vars(holder), None
    elif issubclass(cls, type):
        if is_users_module(sys.modules.get(holder.__module__)):
            for name, item in holder.__dict__.items():
                yield item, functools.partial(setattr, holder, name)
    elif is_users_module(sys.modules.get(cls.__module__)):
        yield from ((getattr(holder, "__dict__", None), None), (cls, None))
    elif cls.__module__.startswith(_LEADS_TO_NODES) and not cls.__module__.startswith("langgraph.checkpoint"):
        yield from ((item, None) for item in getattr(holder, "__dict__", {}).values())


def _function_slots(function: FunctionType) -> Iterator[Slot]:
    own = is_users(function.__code__.co_filename)
    if own:
        yield from ((function.__globals__, None), (function.__defaults__, None))
    elif not (function.__module__ or "").startswith(_LEADS_TO_NODES):
        yield vars(function).get("__wrapped__"), None
        return
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents, functools.partial(setattr, cell, "cell_contents") if own else None
        except ValueError:
            continue

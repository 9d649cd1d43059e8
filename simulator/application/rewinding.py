"""Starts each run with the application's module-level variables as a new process would have them.

Otherwise the first run fills a cache or takes a seat for good, and no later one can race for it. Only
variables that the graph's own code names are put back, so what a test keeps beside them stays.
"""

import functools
import sys
from collections import deque
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from .adoption import ATOMS, MAX_OBJECTS, slots
from .frames import is_users, is_users_module
from .frozen import type_of

Restore = Callable[[], object]

_MAX_ITEMS = 10_000
_CACHED_FUNCTION = type(functools.cache(print))


class Snapshot:
    def __init__(self, root: object) -> None:
        self._restores: list[Restore] = []
        # Each object, and whether a module-level variable leads to it. Kept, so that no id is used again.
        self._seen: dict[tuple[int, bool], object] = {}
        self._waiting: list[tuple[Any, bool]] = [(root, False)]
        while self._waiting and len(self._seen) < MAX_OBJECTS:
            value, is_global = self._waiting.pop()
            if type(value) not in ATOMS and (id(value), is_global) not in self._seen:
                self._seen[id(value), is_global] = value
                self._visit(value, is_global=is_global)

    def restore(self) -> None:
        for restore in self._restores:
            restore()

    def _visit(self, value: Any, *, is_global: bool) -> None:
        cls = type_of(value)
        if cls is FunctionType and is_users(value.__code__.co_filename):
            self._keep_variables(value.__globals__, tuple(_names_in(value.__code__)), set())
            self._waiting += [(each, False) for each, _ in slots(value) if each is not value.__globals__]
        elif cls in (_CACHED_FUNCTION, staticmethod, classmethod):
            if cls is _CACHED_FUNCTION and is_global and not value.cache_info().currsize:
                self._restores.append(value.cache_clear)
            self._waiting.append((value.__wrapped__, False))
        elif issubclass(cls, type):
            self._keep_class(value)
        elif not issubclass(cls, ModuleType):
            if is_global and (restore := _contents_now(value)):
                self._restores.append(restore)
            # What a library's object holds is the library's to look after.
            is_own = cls.__module__ in ("builtins", "collections") or _is_users_class(cls)
            stays_global = is_global and is_own and cls is not FunctionType
            self._waiting += [(each, stays_global) for each, _ in slots(value)]

    def _keep_variables(self, variables: dict[str, Any], names: tuple[str, ...], through: set[int]) -> None:
        through.add(id(variables))
        for name in filter(variables.__contains__, names):
            value = variables[name]
            if not issubclass(type_of(value), ModuleType):
                self._restores.append(functools.partial(variables.__setitem__, name, value))
                self._waiting.append((value, True))
            elif is_users_module(value) and id(vars(value)) not in through:
                self._keep_variables(vars(value), names, through)

    def _keep_class(self, cls: type) -> None:
        if not _is_users_class(cls):
            return
        self._waiting += [(base, False) for base in cls.__bases__]
        for name, value in vars(cls).items():
            is_variable = not name.startswith("__") and not name.endswith("_")
            if is_variable and type(value) in ATOMS:
                self._restores.append(functools.partial(_reassign, cls, name, value))
            if is_variable or type(value) is FunctionType:
                self._waiting.append((value, True))


def _is_users_class(cls: type) -> bool:
    return is_users_module(sys.modules.get(cls.__module__))


def _reassign(cls: type, name: str, value: object) -> None:
    if vars(cls).get(name) is not value:
        setattr(cls, name, value)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _contents_now(container: Any) -> Restore | None:
    cls = type_of(container)
    if cls.__module__ not in ("builtins", "collections") or not issubclass(cls, dict | list | set | deque):
        return None
    if len(container) > _MAX_ITEMS:
        return None
    kept = container.copy()
    fill = cast(Any, container).update if issubclass(cls, dict | set) else container.extend

    def restore() -> None:
        container.clear()
        fill(kept)

    return restore

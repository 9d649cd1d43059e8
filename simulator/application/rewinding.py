"""Starts each run with the application's module-level variables as a new process would have them.

Otherwise the first run fills a cache or takes a seat for good, and no later one can race for it. Only what
the graph's own code reads is put back, so a log or a tally that it merely adds to goes on growing.
"""

import dis
import functools
import linecache
import operator
import re
import sys
from collections import deque
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .adoption import ATOMS, MAX_ITEMS, MAX_OBJECTS, slots
from .frames import is_users, is_users_module
from .frozen import type_of

_CACHED_FUNCTION = type(functools.cache(print))
_STANDARD = ("builtins", "collections")
# What follows a name that is only written to, as in `calls["pay"] += 1` or `seen.append(x)`.
_ONLY_WRITES = re.compile(rb"(\[[^]]*\]|\.\w+)*( *\+?=(?!=)|\.(append|add|extend|update)\()")


class _Kept(NamedTuple):
    has_changed: Callable[[], bool]
    restore: Callable[[], object]


class Rewinder:
    def __init__(self, *roots: object) -> None:
        self._start = _Snapshot(*roots)
        self.is_on = True

    def has_changed(self) -> bool:
        return self._start.has_changed()

    def rewind(self) -> None:
        if self.is_on:
            self._start.restore()

    def mark(self) -> Callable[[], None]:
        """The result brings the variables back to what they are now."""
        return _Snapshot(*self._start.functions).restore


class _Snapshot:
    def __init__(self, *roots: object) -> None:
        self._kept: list[_Kept] = []
        # The application's own. They lead to all that the roots do, by a shorter way.
        self.functions: list[FunctionType] = []
        # Each object, and whether a module-level variable leads to it. Kept, so that no id is used again.
        seen: dict[tuple[int, bool], object] = {}
        self._waiting: list[tuple[Any, bool]] = [(root, False) for root in roots]
        while self._waiting and len(seen) < MAX_OBJECTS:
            value, is_global = self._waiting.pop()
            if type(value) not in ATOMS and (id(value), is_global) not in seen:
                seen[id(value), is_global] = value
                self._visit(value, is_global=is_global)

    def has_changed(self) -> bool:
        return any(each.has_changed() for each in self._kept)

    def restore(self) -> None:
        for each in self._kept:
            if each.has_changed():
                each.restore()

    def _visit(self, value: Any, *, is_global: bool) -> None:
        cls = type_of(value)
        if cls is FunctionType and is_users(value.__code__.co_filename):
            self.functions.append(value)
            self._keep_module(value.__globals__, _names_read(value.__code__), set())
            self._waiting += [(each, False) for each, _ in slots(value) if each is not value.__globals__]
        elif cls in (_CACHED_FUNCTION, staticmethod, classmethod):
            if cls is _CACHED_FUNCTION and is_global and not value.cache_info().currsize:
                self._kept.append(_Kept(lambda: value.cache_info().currsize > 0, value.cache_clear))
            self._waiting.append((value.__wrapped__, False))
        elif issubclass(cls, type):
            self._keep_class(value)
        elif not issubclass(cls, ModuleType):
            is_container = _is_container(cls)
            if is_global and is_container and len(value) <= MAX_ITEMS:
                self._kept.append(_contents(value))
            # What a library's object holds is the library's to look after.
            is_own = is_container or cls in (tuple, MethodType) or _is_users_class(cls)
            self._waiting += [(each, is_global and is_own) for each, _ in slots(value)]

    def _keep_module(self, variables: dict[str, Any], names: tuple[str, ...], through: set[int]) -> None:
        through.add(id(variables))
        for name in filter(variables.__contains__, names):
            value = variables[name]
            if not issubclass(type_of(value), ModuleType):
                self._keep_variable(variables, name, variables.__setitem__)
            elif is_users_module(value) and id(value.__dict__) not in through:
                self._keep_module(value.__dict__, names, through)

    def _keep_class(self, cls: type) -> None:
        if _is_users_class(cls):
            self._waiting += [(base, False) for base in cls.__bases__]
            for name, value in vars(cls).items():
                # Such names are Python's and libraries' own.
                if type(value) is FunctionType or not name.endswith("_"):
                    self._keep_variable(vars(cls), name, functools.partial(setattr, cls))

    def _keep_variable(self, variables: Any, name: str, assign: Callable[[str, Any], object]) -> None:
        value = variables[name]
        self._kept.append(_Kept(lambda: variables.get(name) is not value, lambda: assign(name, value)))
        self._waiting.append((value, True))


def _is_container(cls: type) -> bool:
    return cls.__module__ in _STANDARD and issubclass(cls, dict | list | set | deque)


def _is_users_class(cls: type) -> bool:
    return is_users_module(sys.modules.get(cls.__module__))


@functools.lru_cache(maxsize=4_096)
def _names_read(code: CodeType) -> tuple[str, ...]:
    names: list[str] = []
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            names += _names_read(step.argval)
        elif step.opcode in dis.hasname and step.opname.startswith("LOAD") and (at := step.positions):
            line = linecache.getline(code.co_filename, at.end_lineno or 0).encode()
            if not _ONLY_WRITES.match(line, at.end_col_offset or 0):
                names.append(step.argval)
    return tuple(dict.fromkeys(names))


def _contents(container: Any) -> _Kept:
    """Items are compared by identity, since their own `==` may do anything."""
    kept, cls = container.copy(), type_of(container)
    fill = container.update if issubclass(cls, dict | set) else container.extend

    def parts(each: Any) -> list[Any]:
        return [*each, *each.values()] if issubclass(cls, dict) else [*each]

    def has_changed() -> bool:
        return len(container) != len(kept) or not all(map(operator.is_, parts(container), parts(kept)))

    def restore() -> None:
        container.clear()
        fill(kept)

    return _Kept(has_changed, restore)

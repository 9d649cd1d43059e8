"""Copies of an application's values that keep their types, and that nothing can change afterwards."""

import dataclasses
import re
import sys
from collections import deque
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple, cast

from pydantic import BaseModel

from .frames import is_users_module

MAX_DEPTH = 60
_PLAIN = frozenset({int, bool, bytes, type(None)})
# Made from the real clock by code that we cannot seed, as LangChain's run ids are.
_TIME_BASED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-[167][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class Typed(NamedTuple):
    """Anything but a list, a dict or a plain scalar."""

    type: str
    content: Any


def type_of(value: object) -> type[object]:
    return type(value)


def freeze(value: Any, within: tuple[int, ...] = ()) -> Any:
    cls = type_of(value)
    if cls is str:
        return _TIME_BASED_ID.sub("<id>", value) if len(value) >= 36 and "-" in value else value
    if cls in _PLAIN:
        return value
    if cls is float:
        return value if value == value else Typed("float", "nan")
    if issubclass(cls, str) and cls.__module__.startswith("langchain"):
        # `message.text` is of a class of its own, which nobody can tell from `str`.
        return freeze("".join(value))
    if id(value) in within or len(within) > MAX_DEPTH:
        return Typed(cls.__name__, "...")
    within = (*within, id(value))
    if cls is list:
        return [freeze(item, within) for item in value]
    if cls is dict:
        return _freeze_items(value, within)
    return Typed(cls.__name__, _content(value, within))


def fields_of(value: Any) -> dict[Any, Any] | None:
    """The parts of a mapping, a model or a dataclass, as they are."""
    if isinstance(value, Mapping):
        return dict(cast(Mapping[Any, Any], value))
    if isinstance(value, BaseModel):
        return {**vars(value), **(value.model_extra or {})}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return None


def _freeze_items(items: dict[Any, Any], within: tuple[int, ...]) -> dict[Any, Any]:
    frozen: dict[Any, Any] = {}
    for key, item in items.items():
        name = freeze(key, within)
        name = Typed(name.type, repr(name.content)) if type(name) is Typed else name
        # Two ids are masked to the same text.
        frozen[Typed("key", f"{name} {len(frozen)}") if name in frozen else name] = freeze(item, within)
    return frozen


def _content(value: Any, within: tuple[int, ...]) -> Any:
    if isinstance(value, Enum):
        return value.name
    if (fields := fields_of(value)) is not None:
        return _freeze_items(fields, within)
    if isinstance(value, list | tuple | deque):
        return [freeze(item, within) for item in cast(list[Any], value)]
    if isinstance(value, set | frozenset):
        return sorted((freeze(item, within) for item in cast(set[Any], value)), key=repr)
    cls = type_of(value)
    if hasattr(cls, "tolist"):
        return freeze(value.tolist(), within)
    if cls.__name__ in ("Send", "SimpleNamespace") or (_is_users_class(cls) and not isinstance(value, str)):
        slots = {name: getattr(value, name, None) for name in getattr(cls, "__slots__", ())}
        if fields := {**slots, **getattr(value, "__dict__", {})}:
            return _freeze_items(fields, within)
    return freeze(_ADDRESS.sub("", str(value)))


def _is_users_class(cls: type) -> bool:
    # One whose module is not to be found was made by a test file or a notebook.
    return cls.__module__ not in sys.modules or is_users_module(sys.modules[cls.__module__])

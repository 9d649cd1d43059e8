"""Edits that apply to any tree of attrs classes and tuples."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

import attrs

T = TypeVar("T")
_TEXT = (str, str | None, tuple[str, ...])


def without_runs(items: tuple[T, ...]) -> Iterator[tuple[T, ...]]:
    """Leave out halves, then quarters, and so on down to single items, last first."""
    size = max(1, len(items) // 2) if len(items) > 5 else 1
    while size:
        for end in range(len(items), 0, -size):
            yield items[: max(0, end - size)] + items[end:]
        size //= 2


def replaced(items: tuple[T, ...], place: int, *new: T) -> tuple[T, ...]:
    return items[:place] + new + items[place + 1 :]


def edit_one(tree: T, edit: Callable[[Any], Iterator[Any]]) -> Iterator[T]:
    """Each tree that `edit` makes by replacing one part of this one."""
    yield from edit(tree)
    if isinstance(tree, tuple):
        items = cast(tuple[Any, ...], tree)
        for place, item in enumerate(items):
            yield from (cast(T, replaced(items, place, new)) for new in edit_one(item, edit))
    elif attrs.has(type(tree)):
        for field in attrs.fields(type(tree)):
            for new in edit_one(getattr(tree, field.name), edit):
                yield attrs.evolve(tree, **{field.name: new})


def edit_all(tree: T, edit: Callable[[Any], Any]) -> T:
    """Pass every part through `edit`, leaves first."""
    if isinstance(tree, tuple):
        return edit(tuple([edit_all(item, edit) for item in cast(tuple[Any, ...], tree)]))
    if attrs.has(type(tree)):
        fields = attrs.fields(type(tree))
        return edit(type(tree)(*[edit_all(getattr(tree, field.name), edit) for field in fields]))
    return edit(tree)


def renamed(tree: T, new: Mapping[str, str]) -> T:
    """A field of fixed words is left alone, since a node may be called "last" or "sync" too."""

    def rename(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(rename, cast(tuple[Any, ...], value)))
        return new.get(value, value) if isinstance(value, str) else value

    def edit(part: Any) -> Any:
        cls: Any = part.__class__
        if not attrs.has(cls):
            return part
        free = [field.name for field in attrs.fields(attrs.resolve_types(cls)) if field.type in _TEXT]
        return attrs.evolve(part, **{name: rename(getattr(part, name)) for name in free})

    return edit_all(tree, edit)


def toward_defaults(part: Any) -> Iterator[Any]:
    """Reset one field, shorten one tuple or lower one number."""
    cls: Any = part.__class__
    if not attrs.has(cls):
        return
    for field in attrs.fields(cls):
        value: Any = getattr(part, field.name)
        if field.default is not attrs.NOTHING and value != field.default:
            yield attrs.evolve(part, **{field.name: field.default})
        if type(value) is int and value > 1 and value != field.default:
            yield attrs.evolve(part, **{field.name: value - 1})
        elif type(value) is tuple and len(items := cast(tuple[Any, ...], value)) > 1:
            yield from (attrs.evolve(part, **{field.name: fewer}) for fewer in without_runs(items))

"""The values that programs write, and the closed set of reducers that merge them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import frozen
from msgspec.json import Encoder
from xxhash import xxh3_64_hexdigest

from .program import LASTING_KINDS, LIST_KINDS, KeyKind

Values = dict[str, Any]
Kinds = Mapping[str, KeyKind]

# The same bytes for equal values, whatever order their maps were built in.
canonical = Encoder(order="deterministic").encode


@frozen
class Overwrite:
    """A write that replaces a reducer's value instead of merging into it."""

    overwrite: Any


def fingerprint(value: object) -> str:
    return xxh3_64_hexdigest(canonical(value))[:6]


def append(held: list[Any], written: list[Any]) -> list[Any]:
    return held + written


def append_all(held: list[Any], batch: Sequence[list[Any]]) -> list[Any]:
    return held + [item for written in batch for item in written]


def fold(held: Any, written: Any) -> str:
    return f"fold.{fingerprint((held, written))}"


def shaped(kind: KeyKind, item: Any) -> Any:
    """`item` as a write to a key of this kind."""
    return [item] if kind in LIST_KINDS else item


def visible(keys: Iterable[str], values: Mapping[str, Any]) -> Values:
    """The program's keys that hold something. Engines differ on absent, None and [], harmlessly."""
    shown: Values = {}
    for key in keys:
        value = values.get(key)
        if value or (value is not None and value != []):
            shown[key] = value
    return shown


def lasting(kinds: Kinds, values: Values) -> Values:
    return {key: value for key, value in values.items() if kinds.get(key) in LASTING_KINDS}

"""Where two frozen values differ, leaving out what only the clock or a uuid decides."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from ...simulator.application.frozen import Typed, type_of


class _Absent:
    def __repr__(self) -> str:
        return "nothing"


ABSENT: Any = _Absent()
_WORDS = re.compile(r"\w+|\W+")


class Difference(NamedTuple):
    path: tuple[Any, ...]
    plain: Any
    other: Any


def differences(
    plain: Any, other: Any, shifted: Any = ABSENT, path: tuple[Any, ...] = ()
) -> Iterator[Difference]:
    """`shifted` is `plain` at another time and with other ids, which shows what those decide."""
    if plain == other:
        return
    kind = type_of(plain)
    if type_of(shifted) is not kind:
        shifted = ABSENT
    if type_of(other) is not kind or (kind is Typed and plain.type != other.type):
        yield Difference(path, plain, other)
    elif kind is Typed:
        inner = list(differences(plain.content, other.content, getattr(shifted, "content", ABSENT), path))
        yield from (Difference(path, plain, other) if each.path == path else each for each in inner)
    elif kind is dict:
        yield from _in_dicts(plain, other, shifted, path)
    elif kind is list:
        yield from _in_lists(plain, other, shifted, path)
    elif (
        shifted is ABSENT
        or shifted == plain
        or (kind is str and _differ_in_steady_words(plain, other, shifted))
    ):
        yield Difference(path, plain, other)


def _in_dicts(plain: Any, other: Any, shifted: Any, path: tuple[Any, ...]) -> Iterator[Difference]:
    if shifted is not ABSENT and plain.keys() != shifted.keys() and len(plain) == len(shifted) == len(other):
        # The keys are themselves ids or times.
        yield from _in_lists(*(list(each.values()) for each in (plain, other, shifted)), path=path)
        return
    for key in {**plain, **other}:
        third = ABSENT if shifted is ABSENT else shifted.get(key, ABSENT)
        yield from differences(plain.get(key, ABSENT), other.get(key, ABSENT), third, (*path, key))


def _in_lists(plain: Any, other: Any, shifted: Any, path: tuple[Any, ...]) -> Iterator[Difference]:
    if len(plain) != len(other):
        yield Difference(path, plain, other)
        return
    thirds = shifted if shifted is not ABSENT and len(shifted) == len(plain) else [ABSENT] * len(plain)
    found = [
        difference
        for at, three in enumerate(zip(plain, other, thirds, strict=True))
        for difference in differences(*three, (*path, at))
    ]
    # A short list of scalars is best shown whole: it has most likely changed its order.
    if found and len(plain) <= 12 and all(len(each.path) == len(path) + 1 for each in found):
        yield Difference(path, plain, other)
    else:
        yield from found


def _differ_in_steady_words(*texts: str) -> bool:
    plain, other, shifted = map(_WORDS.findall, texts)
    if not len(plain) == len(other) == len(shifted):
        return False
    return any(word != its and word == later for word, its, later in zip(plain, other, shifted, strict=True))


def path_text(path: tuple[Any, ...]) -> str:
    return "".join(f".{part}" if isinstance(part, str) else f"[{shown(part)}]" for part in path).removeprefix(
        "."
    )


def shown(value: Any, limit: int = 240) -> str:
    return shortened(_written(value), limit)


def shortened(text: str, limit: int = 240) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"


def _written(value: Any) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_written, cast(list[Any], value)))}]"
    if type(value) is dict:
        items = cast(dict[Any, Any], value).items()
        return "{" + ", ".join(f"{_written(key)}: {_written(item)}" for key, item in items) + "}"
    if type(value) is not Typed:
        return repr(value)
    if type_of(value.content) is not dict:
        return f"{value.type}({_written(value.content)})"
    fields = cast(dict[Any, Any], value.content).items()
    filled = (f"{key}={_written(item)}" for key, item in fields if item not in (None, [], {}))
    return f"{value.type}({', '.join(filled)})"

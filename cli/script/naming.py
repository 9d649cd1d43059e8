"""Readable stand-ins for a run's task paths, questions and hashed values.

A script's nodes write constants. Plain naming calls every token of the node `a` just "a"; where
that loses a difference that matters, numbered naming gives "a", "a#2" and so on.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, cast

from ...spec.paths import HANDLER, node_of
from ...spec.values import Overwrite, fold
from .refusal import CannotExport
from .source import call

_TOKEN = re.compile(r"(.*)\.[0-9a-f]{6}", re.DOTALL)
_FOLDED = re.compile(r"fold\.[0-9a-f]{6}")
_MAX_FOLDS_TRIED = 100_000
ROUTER = ":router"


def point_of(path: str, part: str = "node") -> str:
    """The path without Send and call indices: it names one function of the script."""
    suffix = ROUTER if part == "router" else HANDLER if path.endswith(HANDLER) else ""
    segments = [node_of(each) + (HANDLER if each.endswith(HANDLER) else "") for each in path.split("|")]
    return "|".join(segments).removesuffix(HANDLER) + suffix


def question_of(text: str) -> str:
    path, _, place = text.rpartition("?")
    return f"{point_of(path)}?{place}"


def payload_of(text: str) -> str:
    path, _, rest = text.rpartition("!")
    return f"{point_of(path)}!{rest.partition('.')[0]}"


class Naming:
    def __init__(self, written: Iterable[Any], *, numbered: bool) -> None:
        """`written` holds all that may have gone into a folded value."""
        self.numbered = numbered
        self.written = list(dict.fromkeys([0, *_leaves(list(written))]))
        self.tokens: dict[str, list[str]] = {}
        self.folds: dict[str, tuple[Any, Any]] = {}
        self.unfolding = self._unfold()

    def rename(self, value: Any) -> Any:
        if isinstance(value, Overwrite):
            return call("Overwrite", self.rename(value.overwrite))
        if type(value).__name__ == "Overwrite":
            # LangGraph's own wrapper, where it has leaked into the state.
            return call("Overwrite", self.rename(value.value))
        if isinstance(value, dict):
            return {key: self.rename(item) for key, item in cast(dict[str, Any], value).items()}
        if isinstance(value, list | tuple):
            return [self.rename(item) for item in cast(Iterable[Any], value)]
        if not isinstance(value, str) or not (token := _TOKEN.fullmatch(value)):
            return value
        if _FOLDED.fullmatch(value):
            return self._folded(value)
        alike = self.tokens.setdefault(token[1], [])
        if value not in alike:
            alike.append(value)
        rank = alike.index(value)
        return f"{token[1]}#{rank + 1}" if self.numbered and rank else token[1]

    def _folded(self, value: str) -> str:
        """What the script's own `fold` makes of the same writes."""
        while value not in self.folds:
            if next(self.unfolding, None) is None:
                raise CannotExport("a hashed value of a `fold` key cannot be traced back to its writes")
        held, written = self.folds[value]
        return f"({self.rename(held)}+{self.rename(written)})"

    def _unfold(self) -> Iterator[str]:
        """Tries ever longer chains of writes. Hashes are short, so the shortest chain for one stands."""
        held = self.written
        while held and len(self.folds) < _MAX_FOLDS_TRIED:
            longer: list[Any] = []
            for pair in product(held, self.written):
                if (folded := fold(*pair)) not in self.folds and len(self.folds) < _MAX_FOLDS_TRIED:
                    self.folds[folded] = pair
                    longer.append(folded)
                    yield folded
            held = longer


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Overwrite):
        yield from _leaves(value.overwrite)
    elif isinstance(value, dict | list):
        items = cast(dict[str, Any], value).values() if isinstance(value, dict) else cast(list[Any], value)
        for item in items:
            # A folded key takes single values, so nothing in a list went into one.
            yield from () if isinstance(value, dict) and isinstance(item, list) else _leaves(item)
    elif isinstance(value, str | int):
        yield value

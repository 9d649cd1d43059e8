"""Removes a credential that a stream spells out over several events."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

from .credentials import REDACTED, Credentials

_DATA_LINE = re.compile(r"(?<=^data:)([^\r\n]*)", re.M)

# A string in an event: what holds it, and under which key.
Slot = tuple[Any, Any]


def streamed_texts(stream: str) -> list[str]:
    return [_joined(slots) for slots in _texts(_events(_DATA_LINE.split(stream)))]


def scrub_deltas(stream: str, credentials: Credentials) -> str:
    parts = _DATA_LINE.split(stream)
    events = _events(parts)
    if not sum(_scrub_pieces(slots, credentials) for slots in _texts(events)):
        return stream
    for place, (event,) in events.items():
        parts[place] = " " + json.dumps(event)
    return "".join(parts)


def _events(parts: list[str]) -> dict[int, list[Any]]:
    """By their place among the parts, each in a list so that it has a holder."""
    events: dict[int, list[Any]] = {}
    for place in range(1, len(parts), 2):
        with suppress(ValueError):
            events[place] = [json.loads(parts[place])]
    return events


def _texts(events: dict[int, list[Any]]) -> list[list[Slot]]:
    """The strings at one path, taken from each event in turn, are the pieces of one text."""
    texts: dict[tuple[Any, ...], list[Slot]] = defaultdict(list)
    for event in events.values():
        for path, slot in _strings(event, ()):
            texts[path].append(slot)
    return list(texts.values())


def _joined(slots: list[Slot]) -> str:
    return "".join(holder[key] for holder, key in slots)


def _strings(holder: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Slot]]:
    for key in cast(Any, holder if isinstance(holder, dict) else range(len(holder))):
        if isinstance(holder[key], str):
            yield (*path, key), (holder, key)
        elif isinstance(holder[key], dict | list):
            yield from _strings(holder[key], (*path, key))


def _scrub_pieces(slots: list[Slot], credentials: Credentials) -> int:
    text = _joined(slots)
    letters = list(text)
    spans = credentials.spans(text)
    for start, end in spans:
        letters[start:end] = [REDACTED] + [""] * (end - start - 1)
    start = 0
    for holder, key in slots:
        end = start + len(holder[key])
        holder[key], start = "".join(letters[start:end]), end
    return len(spans)

"""Wrapped, bounded lines with a hanging indent."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from ..story.wording import Contrast

# Prose gets hard to read beyond this, however wide the terminal.
MAX_WIDTH = 120


def print_hanging(console: Console, lead: Text | str, body: Text | str) -> None:
    lead = Text(lead) if isinstance(lead, str) else lead
    body = Text(body) if isinstance(body, str) else body
    width = max(min(console.width, MAX_WIDTH) - lead.cell_len, 20)
    for place, part in enumerate(body.wrap(console, width, overflow="fold")):
        line = Text.assemble(Text(" " * lead.cell_len) if place else lead, part)
        line.rstrip()
        console.print(line, soft_wrap=True)


def padded(text: str, width: int, style: str = "") -> Text:
    cell = Text(text, style)
    cell.pad_right(max(width - cell.cell_len, 0) + 2)
    return cell


def highlighted(text: Contrast, limit: int, colour: str) -> Text:
    before, differing, after = text.within(limit)
    return Text.assemble(before, (differing, f"bold {colour}"), after)


def nearest(count: int, centres: Iterable[int], budget: int) -> set[int]:
    """The `budget` places out of `count` that lie closest to one of the centres."""
    centres = list(centres)
    return set(sorted(range(count), key=lambda place: min(abs(place - each) for each in centres))[:budget])

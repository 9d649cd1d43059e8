"""Whose fault it is. An engine's fault is never an exception: it is a finding."""

import difflib
from collections.abc import Iterable


class BadInput(Exception):
    """The user gave us something we cannot run."""


class HarnessError(Exception):
    """pregelsim or an adapter failed, so the run says nothing about the engine."""


def printable(text: str) -> str:
    """Control characters are spelt out, so that a name cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name. Empty if nothing is near it."""
    folded = {each.casefold(): each for each in known}
    nearest = difflib.get_close_matches(name[:100].casefold(), folded, n=1)
    return f"; did you mean {folded[nearest[0]]!r}?" if nearest else ""

"""Patches methods for one OS thread."""

import functools
from _thread import get_ident
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any


class Tap:
    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo
        self._thread = get_ident()

    def divert(self, owner: type, name: str, diverted: Callable[..., Any]) -> None:
        """Send this thread's calls of a method to `diverted`, with the real method as first argument."""
        real = vars(owner)[name]

        @functools.wraps(real)
        def method(*args: Any, **kwargs: Any) -> Any:
            return diverted(real, *args, **kwargs) if get_ident() == self._thread else real(*args, **kwargs)

        self._undo.callback(setattr, owner, name, real)
        setattr(owner, name, method)

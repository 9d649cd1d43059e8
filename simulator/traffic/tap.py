"""Patches methods for simulated code alone."""

import functools
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..virtual.patches.registry import current_process


class Tap:
    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo

    def divert(self, owner: type, name: str, diverted: Callable[..., Any]) -> None:
        """Send the calls that are made in a World to `diverted`, with the real method as first argument."""
        real = vars(owner)[name]

        @functools.wraps(real)
        def method(*args: Any, **kwargs: Any) -> Any:
            return real(*args, **kwargs) if current_process() is None else diverted(real, *args, **kwargs)

        self._undo.callback(setattr, owner, name, real)
        setattr(owner, name, method)

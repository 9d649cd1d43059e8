"""What is changed in the process for the length of an exploration, and put back after it."""

import io
import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import Any, TextIO

import time_machine

from ..virtual.patches.threads import THREADS
from .aliasing import ALIASING
from .guard import scratch_folder
from .isolation import ISOLATION
from .seams import SEAMS
from .tasks import TASKS

PATCH_SETS = (THREADS, SEAMS, TASKS, ISOLATION, ALIASING)
_TRACING = ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER", "LANGCHAIN_TRACING_V2", "LANGSMITH_TRACING")


def prepare(undo: ExitStack, epoch: int) -> Callable[[float], None]:
    """Returns what sets the time that `datetime` and other native code see."""
    for patches in PATCH_SETS:
        patches.install(undo)
    _set(undo, sys, "dont_write_bytecode", True)
    _set(undo, tempfile, "tempdir", scratch_folder())
    _set(undo, import_module("langsmith._internal._context"), "_GLOBAL_TRACING_ENABLED", False)
    for name in _TRACING:
        if name in os.environ:
            undo.callback(os.environ.__setitem__, name, os.environ.pop(name))
    undo.enter_context(warnings.catch_warnings(action="ignore"))
    return undo.enter_context(time_machine.travel(epoch, tick=False)).move_to


def silence(undo: ExitStack) -> None:
    """Drop what the application prints or logs, which it would do in every run."""
    _set(undo, sys, "stdin", io.StringIO())
    for name in ("stdout", "stderr"):
        muted = _Muted(getattr(sys, name), undo.enter_context(open(os.devnull, "w", encoding="utf-8")))  # noqa: SIM115
        undo.callback(muted.unmute)
        _set(undo, sys, name, muted)
    undo.callback(logging.disable, logging.root.manager.disable)
    logging.disable()


class _Muted:
    """A handler that is made at import keeps this, so afterwards it leads to the real stream."""

    def __init__(self, real: TextIO, nowhere: TextIO) -> None:
        self._real = real
        self._stream = nowhere

    def unmute(self) -> None:
        self._stream = self._real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _set(undo: ExitStack, owner: object, name: str, value: object) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)

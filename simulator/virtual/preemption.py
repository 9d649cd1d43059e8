"""Takes a simulated thread's turn away in code that never waits, as an operating system would."""

import sys
import threading
from collections.abc import Container
from contextlib import ExitStack
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import FrameType

from .fibers import Fibers
from .locks import Lock
from .patches.registry import Patches, current_process

# Python releases differ in when they enter these, and a seed has to mean the same on all of them.
_RESUMABLE = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
_INLINED = frozenset({"<listcomp>", "<setcomp>", "<dictcomp>"})


def preempt(modules: Container[str], package: str, undo: ExitStack) -> None:
    """Until `undo`, threads take turns whenever one of these modules calls a function of the package."""

    def on_call(frame: FrameType, _event: str, _arg: object) -> None:
        code = frame.f_code
        if (
            _module_of(frame.f_back) in modules
            and _module_of(frame).startswith(package)
            and not (code.co_flags & _RESUMABLE or code.co_name in _INLINED)
            and (process := current_process())
            and process.fibers.current
            and process.fibers.runnable
            and not process.fibers.dying
        ):
            # Tracing is off inside a trace function, and would stay off for the threads that run next.
            sys.call_tracing(give_way, (process.fibers,))

    def give_way(fibers: Fibers) -> None:
        # On Python 3.11, `call_tracing` alone does not turn it back on for a thread that has yet to start.
        sys.settrace(on_call)
        fibers.give_way()

    def new_lock(real: type = threading.Lock) -> object:
        """A thread may now lose its turn while it holds one, and a real lock would stop them all."""
        return Lock() if _module_of(sys._getframe(1)) in modules else real()  # pyright: ignore[reportPrivateUsage]

    locks = Patches()
    locks.substitute(threading, "Lock", new_lock)
    locks.install(undo)
    undo.callback(sys.settrace, sys.gettrace())
    sys.settrace(on_call)


def _module_of(frame: FrameType | None) -> str:
    return frame.f_globals.get("__name__", "") if frame else ""

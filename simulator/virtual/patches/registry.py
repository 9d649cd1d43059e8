"""Declares, installs and removes patches, and keeps other OS threads clear of them."""

import asyncio
import functools
from collections.abc import Callable
from contextlib import ExitStack
from threading import get_ident
from typing import Any, TypeVar

from ..loop import VirtualLoop
from ..process import Process

F = TypeVar("F", bound=Callable[..., Any])

_process_by_thread: dict[int, Process] = {}


class _Patch:
    def __init__(self, owner: object, name: str, stand_in: object) -> None:
        self.owner = owner
        self.name = name
        self.stand_in = stand_in
        self.real: Any = getattr(owner, name)


class Patches:
    """Changes that are put in place, and taken away, together."""

    def __init__(self) -> None:
        self._patches: list[_Patch] = []

    def substitute(self, owner: object, name: str, stand_in: object) -> None:
        """Have `owner.name` be `stand_in`, for all threads."""
        self._patches.append(_Patch(owner, name, stand_in))

    def simulates(
        self, owner: object, name: str, when: Callable[[Process], bool] | None = None
    ) -> Callable[[F], F]:
        """Send a World's calls of `owner.name` to the decorated function, with the process as first argument.

        Other calls reach the real function, even through a reference that outlives the World.
        """

        def declare(simulated: F) -> F:
            if not hasattr(owner, name):
                return simulated

            @functools.wraps(getattr(owner, name), updated=())
            def dispatch(*args: Any, **kwargs: Any) -> Any:
                process = _process_by_thread.get(get_ident())
                if process is None or (when is not None and not when(process)):
                    return patch.real(*args, **kwargs)
                return simulated(process, *args, **kwargs)

            patch = _Patch(owner, name, dispatch)
            self._patches.append(patch)
            return simulated

        return declare

    def stand_ins(self) -> dict[int, object]:
        """By the `id` of what each stands in for."""
        return {id(patch.real): patch.stand_in for patch in self._patches}

    def install(self, undo: ExitStack) -> None:
        for patch in self._patches:
            # Someone else, such as pytest, may have put a function of their own there since last time.
            if (found := getattr(patch.owner, patch.name)) is not patch.stand_in:
                patch.real = found
        undo.callback(self._uninstall)
        for patch in self._patches:
            setattr(patch.owner, patch.name, patch.stand_in)

    def _uninstall(self) -> None:
        for patch in self._patches:
            setattr(patch.owner, patch.name, patch.real)


EVERY_WORLD = Patches()
substitute = EVERY_WORLD.substitute
simulates = EVERY_WORLD.simulates


def in_simulated_code(process: Process) -> bool:
    return process.fibers.can_block()


def on_virtual_loop(_: Process) -> bool:
    return isinstance(asyncio._get_running_loop(), VirtualLoop)


def current_process() -> Process | None:
    """That of the World which this OS thread has entered."""
    return _process_by_thread.get(get_ident())


def direct_to(process: Process) -> None:
    _process_by_thread[get_ident()] = process


def install(undo: ExitStack) -> None:
    undo.callback(_process_by_thread.clear)
    EVERY_WORLD.install(undo)

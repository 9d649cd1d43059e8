"""Where the owner of a World can take over from its first-in-first-out defaults."""

from collections.abc import Callable
from threading import Thread
from typing import Any, TypeVar

from .clock import Clock
from .fibers import Fibers, Wakeup
from .loop import VirtualLoop

T = TypeVar("T")


class Hooks:
    loop_class: type[VirtualLoop] = VirtualLoop

    def new_clock(self) -> Clock:
        return Clock()

    def process_started(self, process: Any) -> None:
        """Called on entry, and again after each crash."""

    def sleep(self, fibers: Fibers, seconds: float) -> None:
        Wakeup(fibers).wait(seconds)

    def spawned(self, work: Callable[[], T]) -> Callable[[], T]:
        """Called where a job or a thread is started, and gives what the new thread is to run."""
        return work

    def thread_started(self, thread: Thread) -> None:
        """Called before `spawned`, for a thread that is no pool's."""

    def contend(self, kind: str) -> None:
        """Called by a thread that is about to take a lock, or to use a queue."""

    def id_seed(self) -> bytes | None:
        """What the next uuid is made from, if not the World's own sequence."""

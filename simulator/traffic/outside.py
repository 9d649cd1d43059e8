"""Real input and output in the midst of a simulation."""

import contextvars
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def run_outside(work: Callable[[], T]) -> T:
    """Run `work` on an OS thread, where nothing is simulated. Virtual time stands still meanwhile."""
    results: list[T] = []
    errors: list[BaseException] = []
    finished = allocate_lock()
    finished.acquire()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            finished.release()

    start_new_thread(contextvars.copy_context().run, (run,))
    finished.acquire()
    if errors:
        raise errors.pop()
    return results[0]

"""Blocking between threads. Event, Semaphore, Barrier, Queue and futures all block in `Condition.wait`."""

import threading
from typing import Any

from ..fibers import Wakeup
from ..process import Process
from .registry import in_simulated_code, simulates


@simulates(threading.Condition, "wait", when=in_simulated_code)
def wait(process: Process, condition: Any, timeout: float | None = None) -> bool:
    """Joins the condition's own list of waiters, so the real `notify` works from anywhere."""
    if not condition._is_owned():
        raise RuntimeError("cannot wait on un-acquired lock")
    wakeup = Wakeup(process.fibers)
    condition._waiters.append(wakeup)
    lock_state = condition._release_save()
    try:
        return wakeup.wait(timeout)
    finally:
        condition._acquire_restore(lock_state)
        if wakeup in condition._waiters:
            condition._waiters.remove(wakeup)

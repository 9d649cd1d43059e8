"""The `time` module on the virtual clock."""

import queue
import threading
import time

from ..fibers import Wakeup
from ..process import Process
from .registry import in_simulated_code, simulates

EPOCH = 1_704_067_200
"""2024-01-01 UTC. It is in the past, so ids made from the real clock afterwards still sort later."""

NANOSECONDS = 10**9


# `threading` and `queue` hold their own references. The driver's waits are real, so its deadlines are too.
@simulates(threading, "_time", when=in_simulated_code)
@simulates(queue, "time", when=in_simulated_code)
@simulates(time, "monotonic")
def monotonic(process: Process) -> float:
    return process.clock.now


@simulates(time, "monotonic_ns")
def monotonic_ns(process: Process) -> int:
    return round(process.clock.now * NANOSECONDS)


@simulates(time, "time")
def wall_time(process: Process) -> float:
    return EPOCH + process.clock.now


@simulates(time, "time_ns")
def wall_time_ns(process: Process) -> int:
    return EPOCH * NANOSECONDS + monotonic_ns(process)


@simulates(time, "sleep")
def sleep(process: Process, seconds: float) -> None:
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    if process.fibers.can_block():
        Wakeup(process.fibers).wait(seconds)
    else:
        process.clock.advance(process.clock.now + seconds)

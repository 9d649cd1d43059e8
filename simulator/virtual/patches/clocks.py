"""The `time` module on the virtual clock."""

import queue
import threading
import time

from ..process import Process
from .registry import in_simulated_code, simulates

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
    return process.clock.epoch + process.clock.now


@simulates(time, "time_ns")
def wall_time_ns(process: Process) -> int:
    return process.clock.epoch * NANOSECONDS + monotonic_ns(process)


@simulates(time, "sleep")
def sleep(process: Process, seconds: float) -> None:
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    if process.fibers.can_block():
        process.hooks.sleep(process.fibers, seconds)
    else:
        process.clock.advance(process.clock.now + seconds)

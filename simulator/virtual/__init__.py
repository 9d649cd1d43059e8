"""Virtual time, asyncio and threads, under which ordinary concurrent code runs the same way every time.

A `World` holds a clock and one simulated process. The process is a set of fibers (greenlets that take turns
on the caller's OS thread): one runs the event loop and the others stand in for threads. The caller is the
driver. Nothing runs until it calls `settle`, and time stands still until it calls `advance`.

The modules in `patches/` point the standard library at that process for as long as the World is entered.
"""

from .errors import Blocked, Killed, Livelock
from .world import World

__all__ = ["Blocked", "Killed", "Livelock", "World"]

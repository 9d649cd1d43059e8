"""Threads, locks, thread-locals, queues and further event loops, which applications use and engines do not.

These are not part of every World. Install `THREADS` before the application is imported, and keep it in place.
"""

import _threading_local
import asyncio
import functools
import queue
import sys
import threading
from asyncio import mixins
from types import FrameType
from typing import Any, cast
from weakref import WeakKeyDictionary

from greenlet import getcurrent, greenlet

from .. import locks
from ..errors import Killed
from ..process import Process
from .registry import Patches, current_process, in_simulated_code

THREADS = Patches()

_BRIEF_HOLDERS = (
    "threading",
    "concurrent.",
    "queue",
    "logging",
    "asyncio.",
    "langgraph.",
    "_threading_local",
)
"""Modules that never wait while they hold a lock. Real ones are right for them, and faster."""

_real_current_thread = threading.current_thread
_real_get_ident = threading.get_ident
_real_is_alive = threading.Thread.is_alive
_real_join = threading.Thread.join
_thread_of: WeakKeyDictionary[greenlet, threading.Thread] = WeakKeyDictionary()
_end_of: WeakKeyDictionary[threading.Thread, threading.Event] = WeakKeyDictionary()


def _holds_briefly(maker: FrameType) -> bool:
    if maker.f_code is threading.Condition.__init__.__code__ and maker.f_back:
        maker = maker.f_back
    return maker.f_globals.get("__name__", "").startswith(_BRIEF_HOLDERS)


class _LockFactory(type):
    """A class, because `threading.Lock | None` is written in annotations, and is valid from Python 3.13."""

    real: Any
    simulated: Any

    def __call__(cls) -> Any:
        wanted = current_process() is not None and not _holds_briefly(sys._getframe(1))  # pyright: ignore[reportPrivateUsage]
        return cls.simulated() if wanted else cls.real()

    def __instancecheck__(cls, instance: Any) -> bool:
        return type(instance) in (cls.simulated, type(cls.real()))


for _name, _simulated in (("Lock", locks.Lock), ("RLock", locks.RLock)):
    _members = {"real": staticmethod(getattr(threading, _name)), "simulated": _simulated}
    THREADS.substitute(threading, _name, _LockFactory(_name, (), _members))

# The standard library's Python versions of these go by `current_thread` and block in `Condition.wait`.
THREADS.substitute(threading, "local", _threading_local.local)
THREADS.substitute(queue, "SimpleQueue", vars(queue)["_PySimpleQueue"])


def keep_identity() -> None:
    """Have the calling fiber pass for the real thread, as the one that imports or calls a graph should."""
    _thread_of[getcurrent()] = _real_current_thread()


@THREADS.simulates(threading, "current_thread", when=in_simulated_code)
@THREADS.simulates(_threading_local, "current_thread", when=in_simulated_code)
def current_thread(process: Process) -> threading.Thread:
    if process.fibers.current is None or asyncio._get_running_loop() is process.loop:
        return _real_current_thread()
    fiber = getcurrent()
    if fiber not in _thread_of:
        # Until it is in the table, making a thread must not ask for the current one.
        _thread_of[fiber] = _real_current_thread()
        _become(process, threading.Thread(name="Worker", daemon=True))
    return _thread_of[fiber]


@THREADS.simulates(threading, "get_ident", when=in_simulated_code)
def get_ident(process: Process) -> int:
    if _holds_briefly(sys._getframe(2)):  # pyright: ignore[reportPrivateUsage]
        return _real_get_ident()
    return current_thread(process).ident or _real_get_ident()


def _become(process: Process, thread: Any) -> None:
    thread._ident = abs(next(process.hashes))
    _thread_of[getcurrent()] = thread


@THREADS.simulates(threading.Thread, "start", when=in_simulated_code)
def start(process: Process, thread: Any) -> None:
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    process.hooks.thread_started(thread)
    thread._started.set()
    launch(process, thread)


def launch(process: Process, thread: threading.Thread) -> None:
    ended = _end_of[thread] = threading.Event()
    work = process.hooks.spawned(thread.run)

    def run() -> None:
        _become(process, thread)
        try:
            work()
        except (SystemExit, Killed):
            pass
        except BaseException as error:
            threading.excepthook(threading.ExceptHookArgs((type(error), error, error.__traceback__, thread)))
        finally:
            # What the real `is_alive` goes by before Python 3.13, once these patches are gone.
            vars(thread)["_is_stopped"] = True
            ended.set()

    process.fibers.spawn(run)


@functools.wraps(_real_join)
def _join(thread: threading.Thread, timeout: float | None = None) -> None:
    if thread in _end_of:
        _end_of[thread].wait(timeout)
    else:
        _real_join(thread, timeout)


@functools.wraps(_real_is_alive)
def _is_alive(thread: threading.Thread) -> bool:
    return not _end_of[thread].is_set() if thread in _end_of else _real_is_alive(thread)


THREADS.substitute(threading.Thread, "join", _join)
THREADS.substitute(threading.Thread, "is_alive", _is_alive)


def _contended(owner: type, name: str, kind: str) -> None:
    real = getattr(owner, name)

    @THREADS.simulates(owner, name, when=in_simulated_code)
    def use(process: Process, *args: Any, **kwargs: Any) -> Any:  # pyright: ignore[reportUnusedFunction]
        process.hooks.contend(kind)
        return real(*args, **kwargs)


for _queue in (queue.Queue, cast(type, vars(queue)["_PySimpleQueue"])):
    _contended(_queue, "put", "queue")
    _contended(_queue, "get", "queue")
_contended(threading.Semaphore, "acquire", "lock")
_contended(threading.Semaphore, "__enter__", "lock")
_contended(threading.Event, "wait", "lock")


@THREADS.simulates(asyncio, "new_event_loop", when=in_simulated_code)
@THREADS.simulates(asyncio.events, "new_event_loop", when=in_simulated_code)
def new_event_loop(process: Process) -> asyncio.AbstractEventLoop:
    """For `asyncio.run` in a sync node."""
    return process.new_loop()


@THREADS.simulates(asyncio, "set_event_loop", when=in_simulated_code)
@THREADS.simulates(asyncio.events, "set_event_loop", when=in_simulated_code)
def set_event_loop(_process: Process, _loop: object) -> None:
    """It would replace the loop of the real thread, which may be a test's."""


@THREADS.simulates(vars(mixins)["_LoopBoundMixin"], "_get_loop", when=in_simulated_code)
def unbound_loop(_process: Process, _primitive: object) -> asyncio.AbstractEventLoop:
    """A module's `asyncio.Lock` would belong for ever to the loop of the first run."""
    return asyncio.get_running_loop()

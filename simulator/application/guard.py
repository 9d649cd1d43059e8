"""Refuses what an application must not do hundreds of times: connect, start processes, write files.

It stands on Python's audit events, so it sees every library, and no native code that bypasses them.
"""

import atexit
import functools
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

from attrs import frozen

from . import frames
from .scene import current_scene

PERMISSIONS = ("network", "subprocess", "files")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
# They run fixed, harmless commands to learn about the machine, often when a library is imported.
_SYSTEM_PROBES = ("platform", "ctypes.util", "uuid")

# The argument that names the other end, or the command.
_CONNECTIONS = {
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": slice(2),
    "socket.gethostbyname": 0,
    "socket.gethostbyaddr": 0,
}
_COMMANDS = {"subprocess.Popen": 1, "os.system": 0, "os.exec": 1, "os.posix_spawn": 1, "os.spawn": 2}
_FORKS = ("os.fork", "os.forkpty", "_posixsubprocess.fork_exec")
# The arguments that are a path which changes, each with the one that is its folder's descriptor.
_CHANGES: dict[str, tuple[tuple[int, int | None], ...]] = {
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.mkdir": ((0, 2),),
    "os.rename": ((0, 2), (1, 3)),
    "os.link": ((0, 2), (1, 3)),
    "os.symlink": ((1, 2),),
    "os.truncate": ((0, None),),
    "os.chmod": ((0, 2),),
    "os.chown": ((0, 3),),
    "os.utime": ((0, 3),),
    "shutil.rmtree": ((0, None),),
}
_WATCHED = frozenset({*_CONNECTIONS, *_COMMANDS, *_FORKS, *_CHANGES, "open", "sqlite3.connect"})


class Refused(PermissionError):
    pass


@frozen
class Refusal:
    # Empty outside any task.
    task: str
    what: str
    place: str
    # The one of PERMISSIONS that would have let it through, if any.
    permission: str | None
    advice: str = ""


@functools.cache
def scratch_folder() -> str:
    """What `tempfile` hands out to applications. It lasts as long as their modules do."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="pregelsim-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class Guard:
    def __init__(self, allowed: frozenset[str], writable: tuple[str, ...]) -> None:
        self.allowed = allowed
        # Kept here, because applications swallow exceptions.
        self.refusals: list[Refusal | str] = []
        self._writable = tuple(
            os.path.join(os.path.realpath(each), "") for each in (scratch_folder(), *writable)
        )

    @contextmanager
    def armed(self) -> Generator[None]:
        _listen()
        _armed.append(self)
        try:
            yield
        finally:
            _armed.remove(self)

    def refuse(self, what: str, permission: str | None = None, *, advice: str = "") -> Refused:
        """`what` completes "it tried to ...". The result is for the caller to raise."""
        scene = current_scene()
        self.refusals.append(
            Refusal(scene.strand().path if scene else "", what, frames.current_place(), permission, advice)
        )
        return Refused(f"pregelsim refuses to {what}")

    def halt(self, message: str) -> Refused:
        """Ends the exploration with that message. The result is for the caller to raise."""
        self.refusals.append(message)
        return Refused(message)

    def judge(self, event: str, args: tuple[Any, ...]) -> None:
        permission, describe = self._classify(event)
        if permission in self.allowed or (what := describe(event, args)) is None:
            return
        raise self.refuse(what, permission)

    def _classify(self, event: str) -> tuple[str, Callable[[str, tuple[Any, ...]], str | None]]:
        if event in _CONNECTIONS:
            return "network", _connection
        return ("subprocess", _command) if event in _COMMANDS or event in _FORKS else ("files", self._change)

    def _change(self, event: str, args: tuple[Any, ...]) -> str | None:
        if event == "open":
            paths = [_resolved(args[0], None)] if args[2] & _WRITING else []
        elif event == "sqlite3.connect":
            paths = [_resolved(_database_file(args[0]), None)]
        else:
            follow = event not in ("os.remove", "os.rename", "os.symlink")
            paths = [_resolved(args[at], by and args[by], follow=follow) for at, by in _CHANGES[event]]
        for path in filter(None, paths):
            harmless = path == os.devnull or (event == "os.mkdir" and os.path.isdir(path))
            if not harmless and not os.path.join(path, "").startswith(self._writable):
                return f"{'write to' if event in ('open', 'sqlite3.connect') else 'change'} {path}"
        return None


def _connection(event: str, args: tuple[Any, ...]) -> str | None:
    address: Any = args[_CONNECTIONS[event]]
    if address is None:
        return None
    return f"connect to {':'.join(map(_text, address[:2])) if type(address) is tuple else _text(address)}"  # pyright: ignore[reportUnknownArgumentType]


def _command(event: str, args: tuple[Any, ...]) -> str | None:
    if any(frames.module_of(frame) in _SYSTEM_PROBES for frame, _ in traceback.walk_stack(None)):
        return None
    if event in _FORKS:
        return "start a process"
    command: Any = args[_COMMANDS[event]]
    return f"run {' '.join(map(_text, command)) if type(command) in (list, tuple) else _text(command)}"


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes) else str(value)


def _database_file(given: str | bytes) -> str | None:
    name = os.fsdecode(given)
    if name.startswith("file:"):
        parts = urlsplit(name)
        name = "" if "mode=ro" in parts.query or "mode=memory" in parts.query else unquote(parts.path)
    return None if name in ("", ":memory:") else name


def _resolved(path: Any, folder: int | None, *, follow: bool = True) -> str | None:
    """None for a descriptor, which was judged when it was opened."""
    if path is None or isinstance(path, int):
        return None
    whole = os.path.join(f"/dev/fd/{folder}" if folder is not None and folder >= 0 else "", os.fsdecode(path))
    parent, name = os.path.split(whole)
    return (
        os.path.realpath(whole) if follow else os.path.normpath(os.path.join(os.path.realpath(parent), name))
    )


_armed: list[Guard] = []


@functools.cache
def _listen() -> None:
    """Python cannot remove an audit hook, so there is one, which does nothing while no guard is armed."""

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in _WATCHED and _armed:
            _armed[-1].judge(event, args)

    sys.addaudithook(hook)

"""Tells the application's code from that of libraries, by where it is on disk."""

import functools
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

_PACKAGE = Path(__file__).parents[2]
_NOT_THE_USERS = (
    *(str(_PACKAGE / part / "_")[:-1] for part in ("spec", "engine", "simulator", "conformance", "cli")),
    sysconfig.get_path("stdlib"),
    "<frozen",
    "<attrs",
)
_GO_BETWEENS = (
    "asyncio.",
    "concurrent.",
    "threading",
    "contextlib",
    "queue",
    "pregelsim.simulator.",
    "langchain_core.runnables.config",
    "langchain_core.runnables.utils",
)
_ENGINE = (
    "langgraph.pregel",
    "langgraph._internal",
    "langgraph.store",
    "langchain_core.callbacks",
    "langchain_core.language_models",
    "langchain_core.output_parsers",
    # Some of these start a thread on first use only, which must not shift the labels of that one run.
    "aiohttp.",
    "anthropic.",
    "langchain_anthropic.",
    "langchain_openai.",
    "openai.",
)

_installed_applications: set[str] = set()


def claim(folder: Path) -> None:
    """Count the files there as the application's, even if they are installed among libraries."""
    if folder.name not in ("site-packages", "dist-packages"):
        _installed_applications.add(str(folder / "_")[:-1])
        is_users.cache_clear()


@functools.cache
def is_users(filename: str) -> bool:
    if "site-packages" in filename or "dist-packages" in filename:
        return filename.startswith(tuple(_installed_applications))
    return not filename.startswith(_NOT_THE_USERS)


def is_users_module(module: object) -> bool:
    file = vars(module).get("__file__") if module else None
    return is_users(file) if file else getattr(module, "__name__", "") == "__main__"


def module_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "")


def caller() -> FrameType | None:
    """The frame that asked for what is happening now, past the code that only passes requests on."""
    frame = sys._getframe(1)  # pyright: ignore[reportPrivateUsage]
    while frame is not None and _goes_between(module_of(frame)):
        frame = frame.f_back
    return frame


@functools.cache
def _goes_between(module: str) -> bool:
    return module.startswith(_GO_BETWEENS)


def is_engines(frame: FrameType | None) -> bool:
    return frame is None or module_of(frame).startswith(_ENGINE)


def called_by_user() -> bool:
    frame = caller()
    return frame is not None and is_users(frame.f_code.co_filename)


def place_in(stack: Iterable[FrameType]) -> str:
    """The application's first frame, as `file:line in function`; empty if there is none."""
    for frame in stack:
        if is_users(frame.f_code.co_filename):
            return f"{_shortened(frame.f_code.co_filename)}:{frame.f_lineno} in {frame.f_code.co_name}"
    return ""


def current_place() -> str:
    return place_in(frame for frame, _ in traceback.walk_stack(sys._getframe(1)))  # pyright: ignore[reportPrivateUsage]


def users_traceback(error: BaseException) -> str:
    summary = traceback.TracebackException.from_exception(error)
    waiting = [summary]
    while waiting:
        each = waiting.pop()
        each.stack[:] = [frame for frame in each.stack if is_users(frame.filename)]
        # LangGraph's note holds a task id, which would make equal accounts differ.
        notes: list[str] = getattr(each, "__notes__", None) or []
        vars(each)["__notes__"] = [note.partition(" and id '")[0] for note in notes]
        waiting += filter(None, (each.__cause__, each.__context__, *(each.exceptions or ())))
    return "".join(summary.format()).rstrip()


def _shortened(filename: str) -> str:
    path = Path(filename)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else filename

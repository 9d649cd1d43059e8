"""Holds the names that a user gave against the tools that exist, before anything real can happen."""

import gc
from collections.abc import Collection, Iterator
from typing import Any

from langchain_core.tools import BaseTool

from ...spec.errors import did_you_mean
from .ledger import is_marked


def find_misnamed(stubs: Collection[str], marks: Collection[str]) -> str | None:
    if not stubs and not marks:
        return None
    tools = _existing_tools()
    wrong = [("--stub", name) for name in stubs if name not in tools]
    wrong += [("--idempotent", mark) for mark in marks if _is_near_miss(mark, tools)]
    if not wrong:
        return None
    option, name = wrong[0]
    return (
        f"{option} {name} names no LangChain tool of the application{did_you_mean(name, tools) or '.'} "
        "No node has sent a request or run a tool. If the name is right, and only comes up later in the "
        f"run, write it as '{name}?'."
    )


def _is_near_miss(mark: str, tools: list[str]) -> bool:
    """A mark that is like no tool's name may be a URL or a store's namespace."""
    return (
        "/" not in mark
        and bool(did_you_mean(mark, tools))
        and not any(is_marked(each, mark) for each in tools)
    )


def _existing_tools() -> list[str]:
    """Those that have been built, and those that a class names."""
    classes = set(_with_subclasses(BaseTool))
    names: list[object] = [each.__dict__.get("name") for each in gc.get_objects() if type(each) in classes]
    names += [each.model_fields["name"].default for each in classes]
    return sorted({name for name in names if isinstance(name, str)})


def _with_subclasses(cls: Any) -> Iterator[Any]:
    yield cls
    for each in cls.__subclasses__():
        yield from _with_subclasses(each)

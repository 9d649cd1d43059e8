"""Holds the names that a user gave against the tools that exist, before anything real can happen."""

import gc
from collections.abc import Collection, Iterator
from typing import Any

from langchain_core.tools import BaseTool

from ...spec.errors import did_you_mean
from .ledger import is_marked


def find_misnamed(stubs: Collection[str], marks: Collection[str]) -> str | None:
    """A mark may also name a URL or a store's namespace, so only one that nearly names a tool is wrong."""
    if not stubs and not marks:
        return None
    tools = _existing_tools()
    unknown = [
        *(("--stub", name) for name in stubs if name not in tools),
        *(
            ("--idempotent", name)
            for name in marks
            if did_you_mean(name, tools) and "/" not in name and not any(is_marked(t, name) for t in tools)
        ),
    ]
    for option, name in unknown:
        return (
            f"{option} {name} names no LangChain tool of the application{did_you_mean(name, tools) or '.'} "
            f"Nothing was sent or carried out. If the name is right, and only comes up later in the run, "
            f"write it as '{name}?'."
        )
    return None


def _existing_tools() -> list[str]:
    """Those that have been built, and those that a class names."""
    classes = set(_with_subclasses(BaseTool))
    names = {vars(each).get("name") for each in gc.get_objects() if type(each) in classes}
    names |= {
        each.model_fields["name"].default
        for each in classes
        if type(each.model_fields["name"].default) is str
    }
    return sorted(name for name in names if isinstance(name, str))


def _with_subclasses(cls: Any) -> Iterator[Any]:
    yield cls
    for each in cls.__subclasses__():
        yield from _with_subclasses(each)

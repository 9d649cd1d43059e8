"""The helpers and imports that a script's own code turns out to need, and no others."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .source import free_names

_MODULES = ("asyncio", "contextvars", "json", "operator", "os", "random", "sys", "threading", "time")
_STANDARD = {
    "concurrent.futures": "Future ThreadPoolExecutor",
    "dataclasses": "asdict",
    "typing": "Annotated Any NotRequired TypedDict",
}
_LANGGRAPH = {
    "langgraph.cache.memory": "InMemoryCache",
    "langgraph.channels": "AnyValue BinaryOperatorAggregate DeltaChannel EphemeralValue LastValue "
    "LastValueAfterFinish NamedBarrierValue Topic UntrackedValue",
    "langgraph.checkpoint.memory": "InMemorySaver",
    "langgraph.config": "get_config get_stream_writer",
    "langgraph.errors": "GraphBubbleUp NodeTimeoutError",
    "langgraph.func": "entrypoint task",
    "langgraph.graph": "START StateGraph",
    "langgraph.pregel": "NodeBuilder Pregel",
    "langgraph.runtime": "RunControl",
    "langgraph.types": "CachePolicy Command Overwrite RetryPolicy Send StateUpdate interrupt",
}

# The output is Python, and all that enters it has been through `literal` or `prose`.
_TEMPLATES = Environment(
    loader=PackageLoader(__name__.rpartition(".")[0]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, **settings: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.py.jinja").render(settings)


def helpers_for(source: str, **settings: Any) -> list[str]:
    """The template holds one definition to a paragraph, each before those that use it."""
    needed = free_names(source)
    kept: list[str] = []
    for helper in reversed(re.split(r"\n{3,}", render("helpers", **settings).strip())):
        defined = re.findall(r"^(?:async def |def |class )?(\w+)(?:\(|:| =)", helper, re.MULTILINE)
        if needed.intersection(defined):
            kept.insert(0, helper)
            needed |= free_names(helper)
    return kept


def imports_for(source: str) -> tuple[list[str], list[str]]:
    """Those of the standard library, and those of LangGraph."""
    needed = free_names(source)

    def from_imports(modules: dict[str, str]) -> list[str]:
        used = {
            module: [name for name in names.split() if name in needed] for module, names in modules.items()
        }
        return [f"from {module} import {', '.join(names)}" for module, names in used.items() if names]

    plain = [f"import {module}" for module in _MODULES if module in needed]
    return plain + from_imports(_STANDARD), from_imports(_LANGGRAPH)

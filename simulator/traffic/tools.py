"""Enters LangChain's tool calls and LangGraph's store puts in the ledger, and stubs tools."""

import copy
import functools
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from langchain_core.tools import BaseTool
from langgraph.store.base import Op, PutOp
from pydantic_core import to_jsonable_python

from .ledger import Effect, Ledger
from .matching import canonical
from .tap import Tap

# As tools from MCP servers declare it in their metadata.
_HARMLESS_HINTS = ("idempotentHint", "readOnlyHint")


@contextmanager
def watching_tools(ledger: Callable[[], Ledger], stubs: Mapping[str, object]) -> Generator[None]:
    """`ledger` is asked before each tool's body, and may raise to prevent it."""

    def run(real: Any, tool: Any, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        @functools.wraps(tool._run)
        def body(*args: Any, **kwargs: Any) -> Any:
            with ledger().tool_call(effect):
                return _stubbed(tool, stubs) if tool.name in stubs else tool._run(*args, **kwargs)

        effect = _effect(tool, tool_input, kwargs.get("tool_call_id"))
        return real(_with_body(tool, "_run", body), tool_input, *args, **kwargs)

    async def arun(real: Any, tool: Any, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        @functools.wraps(tool._arun)
        async def body(*args: Any, **kwargs: Any) -> Any:
            with ledger().tool_call(effect):
                return _stubbed(tool, stubs) if tool.name in stubs else await tool._arun(*args, **kwargs)

        effect = _effect(tool, tool_input, kwargs.get("tool_call_id"))
        return await real(_with_body(tool, "_arun", body), tool_input, *args, **kwargs)

    with ExitStack() as undo:
        tap = Tap(undo)
        tap.divert(BaseTool, "run", run)
        tap.divert(BaseTool, "arun", arun)
        yield


def enter_puts(ledger: Ledger, ops: Iterable[Op]) -> list[Op]:
    """A put under the same key overwrites. One value put under a fresh key each time is a repeat."""
    ops = list(ops)
    for op in ops:
        if isinstance(op, PutOp) and op.value is not None:
            ledger.add(
                Effect("store", f"store.put {'/'.join(op.namespace)}", _as_json(op.value), token=op.key)
            )
    return ops


def _with_body(tool: BaseTool, name: str, body: Callable[..., Any]) -> BaseTool:
    """LangChain still checks the arguments, handles errors and wraps the result, around our body."""
    twin = copy.copy(tool)
    vars(twin)[name] = body
    return twin


def _stubbed(tool: BaseTool, stubs: Mapping[str, object]) -> object:
    value = copy.deepcopy(stubs[tool.name])
    return (value, None) if tool.response_format == "content_and_artifact" else value


def _effect(tool: BaseTool, tool_input: Any, call_id: str | None) -> Effect:
    return Effect(
        "tool",
        tool.name,
        _as_json(_own_arguments(tool, tool_input)),
        call_id=call_id or None,
        idempotent=any((tool.metadata or {}).get(hint) for hint in _HARMLESS_HINTS),
    )


def _own_arguments(tool: Any, tool_input: object) -> object:
    """Without the state, store and runtime that LangGraph injects."""
    if not isinstance(tool_input, dict):
        return tool_input
    given = cast(dict[str, object], tool_input)
    schema = tool.tool_call_schema
    names = schema.get("properties") if isinstance(schema, dict) else getattr(schema, "model_fields", None)  # pyright: ignore
    return {name: value for name, value in given.items() if names is None or name in names}


def _as_json(value: object) -> str:
    """An object that is not data stands as its type, since its `repr` may hold its address."""
    try:
        return canonical(to_jsonable_python(value, bytes_mode="hex", fallback=_type_name))
    except ValueError:
        return _type_name(value)


def _type_name(value: object) -> str:
    return f"<{type(value).__name__}>"

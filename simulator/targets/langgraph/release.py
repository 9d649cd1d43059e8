"""What the installed LangGraph has. Names that an older release lacks are None."""

import inspect
from importlib import import_module
from importlib.metadata import version
from typing import Any

from langgraph.graph import StateGraph  # pyright: ignore[reportMissingTypeStubs]

from ....spec.features import FEATURES


def _optional(module: str, name: str) -> Any:
    return getattr(import_module(module), name, None)


Overwrite = _optional("langgraph.types", "Overwrite")
DeltaChannel = _optional("langgraph.channels", "DeltaChannel")
RunControl = _optional("langgraph.runtime", "RunControl")
GraphDrained = _optional("langgraph.errors", "GraphDrained")
NodeCancelledError = _optional("langgraph.errors", "NodeCancelledError")
NodeTimeoutError = _optional("langgraph.errors", "NodeTimeoutError")

# A thread cannot be cancelled or timed out, and `invoke` cannot be either.
_ASYNC_ONLY = {"abort", "cancel", "node-timeout", "sync-node", "events", "cancel-reason"}
_THREADS_ONLY = {"preemption"}


def supported_features(*, threads: bool) -> frozenset[str]:
    node_options = inspect.signature(StateGraph.add_node).parameters  # pyright: ignore[reportUnknownMemberType, reportUnknownArgumentType]
    present = {
        "overwrite": Overwrite,
        "json-overwrite": Overwrite,
        "delta": DeltaChannel,
        "migration": DeltaChannel,
        "drain": RunControl,
        "node-timeout": NodeTimeoutError,
        "handler": "error_handler" in node_options,
    }
    missing = {feature for feature, found in present.items() if not found}
    return frozenset(FEATURES) - missing - (_ASYNC_ONLY if threads else _THREADS_ONLY)


def installed_versions() -> dict[str, str]:
    return {package: version(package) for package in ("langgraph", "langgraph-checkpoint")}

"""Task paths: how traces and labels name a task without any engine's ids.

`plan|search:2|fetch:0` is call 0, to the function `fetch`, made by Send 2 to the node `search`,
in the subgraph of the node `plan`. `search:2:handler` is that Send's error handler.
"""

from collections.abc import Iterable

RESERVED_CHARACTERS = "|:"
HANDLER = ":handler"
# Stands in for a task where the caller's own writes are saved.
CALLER = ":caller"


def task_path(scope: str, name: str, index: int | None = None) -> str:
    segment = name if index is None else f"{name}:{index}"
    return f"{scope}|{segment}" if scope else segment


def path_through(nodes: Iterable[str]) -> str:
    """Of the edge-triggered task of the last of these nodes, each in the subgraph of the one before."""
    return "|".join(nodes)


def scope_of(path: str) -> str:
    """The path of the task that this one runs inside; empty at the top."""
    return path.rpartition("|")[0]


def node_of(path: str) -> str:
    return path.rpartition("|")[2].partition(":")[0]


def index_of(path: str) -> int | None:
    """The Send or call index."""
    index = path.removesuffix(HANDLER).rpartition("|")[2].partition(":")[2]
    return int(index) if index else None


def is_within(path: str, ancestor: str) -> bool:
    return not ancestor or path.startswith(ancestor + "|")

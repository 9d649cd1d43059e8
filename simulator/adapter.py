"""All that the author of a Python engine needs to put it under test. docs/tutorial.md walks through it.

The engine runs as ordinary asyncio or threaded code. We hand it a `Graph` whose nodes are ours, and
decide when each of them returns.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from attrs import frozen

from ..spec.profile import Profile
from ..spec.program import Join, KeyKind
from ..spec.trace import Result, Send
from ..spec.values import Values

__all__ = [
    "CORE",
    "OFFERED",
    "Checkpoint",
    "Engine",
    "ErrorKind",
    "Graph",
    "Invoke",
    "Join",
    "Node",
    "Profile",
    "Result",
    "RetryPolicy",
    "Send",
    "Store",
    "Values",
]

# With plain edges, `last` and `append` keys and a recursion limit, which every engine is given.
CORE = frozenset({"router", "loop"})
# What can be declared through this interface. For the rest there are `Target` and the stdio protocol.
OFFERED = CORE.union(
    ("fold", "ephemeral", "any", "topic", "accumulate", "constant", "stray-write"),
    ("goto", "send", "send-state", "join", "defer", "max-concurrency", "new-input"),
    ("sleep", "planned-failure", "fail", "cancel"),
    ("retry", "retry-list", "node-timeout", "step-timeout", "stall"),
    ("saver", "slow-saver", "crash", "reject", "lose_ack"),
)

ErrorKind = Literal["conflict", "recursion limit", "timeout", "step timeout"]
# Runs the graph on an input, and gives the final state. With a store, None means "resume".
Invoke = Callable[[Values | None], Awaitable[Mapping[str, Any]]]


@runtime_checkable
class Engine(Protocol):
    """It may also have a `profile`, and `versions`: a dict from the packages under test to theirs."""

    @property
    def features(self) -> Collection[str]:
        """Those of `OFFERED` that the engine has."""
        ...

    @property
    def errors(self) -> Mapping[type[Exception], ErrorKind]:
        """What the engine's own exceptions mean. A node's error is found in what is raised, or its causes."""
        ...

    def build(self, graph: "Graph") -> Invoke:
        """An exception from here is the adapter's failure. One from the result is the engine's answer."""
        ...


class RetryPolicy(NamedTuple):
    # The first try counts.
    attempts: int
    matches: Callable[[BaseException], bool]
    interval: float


class Node(Protocol):
    """`step` is the engine's number for the superstep, and `index` a Send's place among the step's Sends."""

    name: str
    edges: tuple[str, ...]
    # If so, the engine has to `route` after each `run`.
    has_router: bool
    retries: tuple[RetryPolicy, ...]
    timeout: float | None
    defer: bool

    async def run(self, state: Mapping[str, Any], step: int, index: int | None = None) -> Result:
        """The update is in `writes`. With the feature "goto", `to` and `sends` say where to go next."""
        ...

    async def route(self, state: Mapping[str, Any], index: int | None = None) -> Result:
        """The destinations are in `to` and, with the feature "send", in `sends`."""
        ...

    def run_blocking(self, state: Mapping[str, Any], step: int, index: int | None = None) -> Result:
        """For an engine on threads, whose `Invoke` starts it with `asyncio.to_thread`."""
        ...

    def route_blocking(self, state: Mapping[str, Any], index: int | None = None) -> Result: ...


class Checkpoint(NamedTuple):
    """The state after step `step`, the nodes that run next, and the engine's own record of both."""

    step: int
    values: Mapping[str, Any]
    next: Collection[str]
    record: Any = None


class Store(Protocol):
    """It outlives a crash. Its calls may take time, and may fail."""

    async def put(self, checkpoint: Checkpoint) -> None: ...

    async def latest(self) -> Checkpoint | None: ...


@frozen
class Graph:
    keys: Mapping[str, KeyKind]
    # `merge(held, written)` for each `append` and `fold` key. A first write is taken as it is.
    reducers: Mapping[str, Callable[[Any, Any], Any]]
    nodes: tuple[Node, ...]
    entry: tuple[str, ...]
    joins: tuple[Join, ...]
    recursion_limit: int
    max_concurrency: int | None
    step_timeout: float | None
    store: Store | None

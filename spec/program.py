"""A graph as plain data: its state keys, its nodes, and what each node does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from attrs import evolve, frozen

START = "__start__"
END = "__end__"
# What an update may stand for. An entrypoint reads its input under this name, too.
INPUT = "__input__"

KeyKind = Literal[
    "last",  # LastValue
    "append",  # a list reducer that starts empty
    "fold",  # a reducer with no empty value: it hashes its writes together, in order
    "delta",  # `append`, stored as a log of writes (DeltaChannel)
    "ephemeral",
    "any",
    "topic",
    "accumulate",  # a Topic that never empties
    "untracked",
    "after_finish",  # only in raw Pregel programs
    "barrier",  # only in raw Pregel programs; it waits for every node that writes it
]

LIST_KINDS = frozenset({"append", "delta", "topic", "accumulate"})
REDUCER_KINDS = frozenset({"append", "fold", "delta"})
ONE_WRITE_KINDS = frozenset({"last", "ephemeral", "untracked"})
ONE_STEP_KINDS = frozenset({"ephemeral", "any", "topic"})
# Kinds whose value outlives both its step and its call.
LASTING_KINDS = frozenset({"last", "append", "fold", "delta", "accumulate"})


@frozen
class Key:
    name: str
    kind: KeyKind = "last"


@frozen
class Write:
    """`token` writes a value unique to what the task read; `constant` always writes 0."""

    key: str
    form: Literal["token", "constant", "overwrite"] = "token"


@frozen
class Route:
    """Where to go next. With `while_key`, the route is open until that list has `below` items."""

    to: tuple[str, ...] = ()
    sends: tuple[str, ...] = ()
    while_key: str | None = None
    below: int = 0
    # Each Send's argument holds what its sender read, too.
    sends_state: bool = False


@frozen
class Ask:
    """Raise a dynamic interrupt, and go on with its answer."""


@frozen
class Emit:
    """Write a chunk to the custom stream."""


@frozen
class Sleep:
    seconds: int = 1


@frozen
class Fail:
    """Raise for one input in `one_in`. The same input always fails, so this is no fault."""

    one_in: int = 1


@frozen
class Retry:
    attempts: int = 2
    on: Literal["any", "planned", "injected", "timeout"] = "any"


@frozen
class Function:
    """A functional-API task."""

    name: str
    does: tuple[Action, ...] = ()
    retries: tuple[Retry, ...] = ()
    cached: bool = False


@frozen
class Call:
    """Start the functions side by side, and wait until all have ended."""

    functions: tuple[Function, ...]


@frozen
class Subgraph:
    """Invoke a child graph, whose checkpoints belong to this `task`, to the `thread`, or to `none`.

    A `shared` child is given the values that the node read, and its output is the node's update.
    """

    program: Program
    memory: Literal["task", "thread", "none"] = "task"
    shared: bool = False


@frozen
class Again:
    """Invoke the node's subgraph once more, as a new run with new input."""


Action = Ask | Emit | Sleep | Fail | Call | Subgraph | Again


@frozen
class Router:
    routes: tuple[Route, ...] = ()
    fails_one_in: int = 0


@frozen
class Handler:
    """Runs in place of a node that has failed for good."""

    does: tuple[Action, ...] = ()
    writes: tuple[Write, ...] = ()
    goto: tuple[Route, ...] = ()


@frozen
class Node:
    name: str
    does: tuple[Action, ...] = ()
    writes: tuple[Write, ...] = ()
    edges: tuple[str, ...] = ()
    goto: tuple[Route, ...] = ()
    router: Router | None = None
    handler: Handler | None = None
    retries: tuple[Retry, ...] = ()
    # The keys that trigger a raw Pregel node.
    watches: tuple[str, ...] = ()
    defer: bool = False
    cached: bool = False
    # Timeouts are so long that only a `stall` fault reaches them.
    timeout: bool = False
    # A plain function, which an async engine has to run in a thread.
    sync: bool = False
    # Also writes to a channel that does not exist.
    stray_write: bool = False
    # `writes` and `goto` are a Command for the parent graph, in the parent's names.
    to_parent: bool = False


@frozen
class Join:
    sources: tuple[str, ...]
    target: str


@frozen
class Program:
    keys: tuple[Key, ...]
    nodes: tuple[Node, ...]
    entry: tuple[str, ...] = ()
    joins: tuple[Join, ...] = ()
    # Node names, or the single name "*".
    interrupt_before: tuple[str, ...] = ()
    interrupt_after: tuple[str, ...] = ()
    step_timeout: bool = False
    style: Literal["graph", "pregel", "entrypoint"] = "graph"

    def kinds(self) -> dict[str, KeyKind]:
        return {key.name: key.kind for key in self.keys}

    def writers_of(self, key: str) -> list[str]:
        return [node.name for node in self.nodes if any(write.key == key for write in node.writes)]


def actions_of(node: Node) -> Iterator[Action]:
    """Everything that a node, its handler and its functions do, without entering subgraphs."""
    waiting = [*node.does, *(node.handler.does if node.handler else ())]
    while waiting:
        action = waiting.pop()
        yield action
        if isinstance(action, Call):
            waiting.extend(inner for function in action.functions for inner in function.does)


def functions_of(node: Node) -> Iterator[Function]:
    """Those that it calls, and those that they call."""
    return (each for action in actions_of(node) if isinstance(action, Call) for each in action.functions)


def subgraph_of(work: Node | Handler | Function) -> Subgraph | None:
    for action in work.does:
        if isinstance(action, Subgraph):
            return action
    return None


def program_at(program: Program, nodes: Iterable[str]) -> Program | None:
    """The subgraph of the last of these nodes, each of which is in the subgraph of the one before."""
    for name in nodes:
        child = next((subgraph_of(node) for node in program.nodes if node.name == name), None)
        if child is None:
            return None
        program = child.program
    return program


def kinds_at(program: Program, nodes: Iterable[str]) -> dict[str, KeyKind]:
    found = program_at(program, nodes)
    assert found is not None
    return found.kinds()


def programs_in(program: Program) -> Iterator[Program]:
    """A program and every subgraph below it."""
    yield program
    for node in program.nodes:
        if node.does and (child := subgraph_of(node)):
            yield from programs_in(child.program)


def with_delta_swapped(program: Program) -> Program:
    """Its own list reducers are DeltaChannels, and the reverse. Its subgraphs stay as they are."""
    other: dict[KeyKind, KeyKind] = {"append": "delta", "delta": "append"}
    keys = [evolve(key, kind=other.get(key.kind, key.kind)) for key in program.keys]
    return evolve(program, keys=tuple(keys))


def count_nodes(program: Program) -> int:
    return sum(len(each.nodes) for each in programs_in(program))


def own_retries(function: Function, program: Program) -> tuple[Retry, ...]:
    """Spelt out, for an engine in which a function with no policy would take its entrypoint's."""
    inherits = program.style == "entrypoint" and program.nodes[0].retries
    return function.retries or ((Retry(1),) if inherits else ())


def routes_of(node: Node) -> Iterator[Route]:
    """The routes that lead to nodes of this node's own graph, a subgraph's parent commands included."""
    if not node.to_parent:
        yield from node.goto
    if node.router:
        yield from node.router.routes
    if node.handler:
        yield from node.handler.goto
    if child := subgraph_of(node):
        yield from (route for inner in child.program.nodes if inner.to_parent for route in inner.goto)


def needs_saver(program: Program) -> bool:
    return any(
        each.interrupt_before
        or each.interrupt_after
        or any(
            isinstance(action, Ask) or (isinstance(action, Subgraph) and action.memory == "thread")
            for node in each.nodes
            for action in actions_of(node)
        )
        for each in programs_in(program)
    )

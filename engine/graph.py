"""Compiles a program down to channels and the nodes that subscribe to them.

Pregel itself knows nothing of edges. An edge is a write to an ephemeral channel that triggers its
target, a join is a barrier, and a deferred node waits on the AfterFinish form of either.
"""

from msgspec import Struct

from ..spec.program import INPUT, START, Key, KeyKind, Node, Program, subgraph_of
from ..spec.trace import Result
from ..spec.values import Values, append, fold
from .channels import (
    AnyValue,
    BinaryOperatorAggregate,
    Channel,
    EphemeralValue,
    LastValue,
    LastValueAfterFinish,
    NamedBarrierValue,
    NamedBarrierValueAfterFinish,
    Topic,
    UntrackedValue,
)
from .checkpoint import TASKS, Checkpoint, Writes

_EDGE = EphemeralValue(guard=False)
_DEFERRED_EDGE = LastValueAfterFinish()
_KEY_CHANNELS: dict[KeyKind, Channel] = {
    "last": LastValue(),
    "append": BinaryOperatorAggregate(append),
    "fold": BinaryOperatorAggregate(fold),
    # Keeping a log of writes is a way to store a reducer, not a different meaning.
    "delta": BinaryOperatorAggregate(append),
    "ephemeral": EphemeralValue(),
    "any": AnyValue(),
    "topic": Topic(),
    "accumulate": Topic(accumulate=True),
    "untracked": UntrackedValue(),
    "after_finish": LastValueAfterFinish(),
}


class PregelNode(Struct):
    # None for START, the hidden node that copies the input to the state.
    spec: Node | None
    triggers: list[str]
    # What it writes whenever it finishes: its edges, and its arrival at joins.
    edges: Writes
    child: "Graph | None" = None


class Graph(Struct):
    program: Program
    # The names of the nodes that it is a subgraph of.
    name: str
    kinds: dict[str, KeyKind]
    channels: dict[str, Channel]
    nodes: dict[str, PregelNode]
    trigger_to_nodes: dict[str, list[str]]
    untracked: frozenset[str]
    # What a command to the parent writes to. The top level has only its own.
    parent_kinds: dict[str, KeyKind]

    def read(self, checkpoint: Checkpoint) -> Values:
        """The state keys that are available."""
        held = checkpoint.channel_values
        state: Values = {}
        for key in self.kinds:
            if key in held and (channel := self.channels[key]).is_available(held[key]):
                state[key] = channel.get(held[key])
        return state

    def input_writes(self, values: Values) -> Writes:
        if self.program.style == "pregel":
            return list(values.items())
        return [(START, values)]

    def result_writes(self, result: Result) -> Writes:
        """A StateGraph drops unknown keys here; raw Pregel lets them reach `apply_writes`."""
        raw = self.program.style == "pregel"
        writes: Writes = []
        for write in result.writes.items():
            if raw or write[0] in self.kinds:
                writes.append(write)
        for name in result.to:
            writes.append((edge_to(name), None))
        if result.sends:
            writes.append((TASKS, list(result.sends)))
        return writes

    def node_input(self, node: PregelNode, checkpoint: Checkpoint, state: Values) -> Values:
        if node.spec is None:
            return checkpoint.channel_values[START]
        if self.program.style == "entrypoint":
            return {**state, INPUT: checkpoint.channel_values[START]}
        return state


def edge_to(node: str) -> str:
    return f"branch:to:{node}"


def compile_graph(program: Program, parent: Graph | None = None, name: str = "") -> Graph:
    channels: dict[str, Channel] = {key.name: _key_channel(key, program) for key in program.keys}
    untracked = frozenset([key for key, channel in channels.items() if not channel.tracked])
    channels[TASKS] = _KEY_CHANNELS["topic"]
    channels[START] = _KEY_CHANNELS["ephemeral"]
    kinds = program.kinds()
    graph = Graph(program, name, kinds, channels, {}, {}, untracked, parent.kinds if parent else kinds)
    if program.style == "graph":
        _wire_state_graph(graph)
    else:
        for spec in program.nodes:
            graph.nodes[spec.name] = PregelNode(spec, list(spec.watches or (START,)), [])
    for node_name, node in graph.nodes.items():
        for trigger in node.triggers:
            graph.trigger_to_nodes.setdefault(trigger, []).append(node_name)
        if node.spec and (subgraph := subgraph_of(node.spec)):
            node.child = compile_graph(subgraph.program, graph, f"{name}|{node_name}")
    return graph


def _key_channel(key: Key, program: Program) -> Channel:
    if key.kind == "barrier":
        return NamedBarrierValue(frozenset(program.writers_of(key.name)))
    return _KEY_CHANNELS[key.kind]


def _wire_state_graph(graph: Graph) -> None:
    program, nodes = graph.program, graph.nodes
    nodes[START] = PregelNode(None, [START], [(edge_to(name), None) for name in program.entry])
    for spec in program.nodes:
        trigger = edge_to(spec.name)
        graph.channels[trigger] = _DEFERRED_EDGE if spec.defer else _EDGE
        nodes[spec.name] = PregelNode(spec, [trigger], [(edge_to(name), None) for name in spec.edges])
    for place, join in enumerate(program.joins):
        target, barrier = nodes[join.target], f"join:{place}"
        deferred = target.spec is not None and target.spec.defer
        form = NamedBarrierValueAfterFinish if deferred else NamedBarrierValue
        graph.channels[barrier] = form(frozenset(join.sources))
        target.triggers.append(barrier)
        for source in join.sources:
            nodes[source].edges.append((barrier, source))

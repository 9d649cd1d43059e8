"""`sanctum-engine` through the `Engine` protocol: an engine that has only a part of the features."""

from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import version
from typing import Any

from ..adapter import Checkpoint, ErrorKind, Graph, Invoke, Node, Store, Values

sanctum: Any = import_module("sanctum")


class Sanctum:
    def __init__(self) -> None:
        self.versions = {"sanctum-engine": version("sanctum-engine")}
        self.features = {
            *("fold", "constant", "sleep", "planned-failure", "fail", "cancel", "node-timeout", "stall"),
            *("saver", "slow-saver", "crash", "reject", "lose_ack"),
        }
        self.errors: Mapping[type[Exception], ErrorKind] = {
            sanctum.RecursionLimitError: "recursion limit",
            sanctum.SigilTimeoutError: "timeout",
        }

    def build(self, graph: Graph) -> Invoke:
        conduits = {key: sanctum.Conduit() for key in graph.keys}
        conduits |= {key: sanctum.Conduit(reducer) for key, reducer in graph.reducers.items()}
        ritual = sanctum.Ritual(sanctum.AetherSchema(conduits))
        for node in _reachable(graph):
            _add_node(ritual, node)
        for name in graph.entry:
            ritual.set_entry_point(name)
        rite = ritual.compile(graph.recursion_limit, graph.store and _Codex(graph.store))
        return lambda values: rite.ainvoke(values, invocation_id="thread")


def _reachable(graph: Graph) -> list[Node]:
    """sanctum refuses a graph with a node that nothing leads to, and such a node would never run."""
    reached = set(graph.entry)
    for _ in graph.nodes:
        reached.update(*[node.edges for node in graph.nodes if node.name in reached])
    return [node for node in graph.nodes if node.name in reached]


def _add_node(ritual: Any, node: Node) -> None:
    async def sigil(aether: Values, invocation: Any) -> Values:
        return (await node.run(aether, invocation.superstep)).writes

    ritual.add_sigil(node.name, sigil, sanctum.SigilPolicy(timeout=node.timeout))
    for target in node.edges or (sanctum.END,):
        ritual.add_edge(node.name, target)


class _Codex:
    def __init__(self, store: Store) -> None:
        self.store = store

    async def put(self, _invocation_id: str, seal: Any) -> None:
        waiting = [name for name in seal.frontier if name != sanctum.END]
        await self.store.put(Checkpoint(seal.superstep, seal.aether, waiting, seal))

    async def get(self, _invocation_id: str) -> Any:
        latest = await self.store.latest()
        return latest and latest.record

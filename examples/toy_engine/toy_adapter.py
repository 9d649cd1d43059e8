"""Puts the toy engine under test: pregelsim certify toy_adapter.py:ToyEngine --tier core"""

from toy import Conflict, State, TooManySteps, Toy, Vertex

from pregelsim.simulator.adapter import CORE, Graph, Invoke, Node


class ToyEngine:
    def __init__(self) -> None:
        self.features = CORE
        self.errors = {Conflict: "conflict", TooManySteps: "recursion limit"}

    def build(self, graph: Graph) -> Invoke:
        toy = Toy(dict(graph.reducers), list(graph.entry), graph.recursion_limit)
        for node in graph.nodes:
            toy.vertices[node.name] = to_vertex(node)
        return toy.invoke


def to_vertex(node: Node) -> Vertex:
    async def run(state: State, step: int) -> State:
        return (await node.run(state, step)).writes

    async def route(state: State) -> list[str]:
        return list((await node.route(state)).to)

    return Vertex(run, list(node.edges), route if node.has_router else None)

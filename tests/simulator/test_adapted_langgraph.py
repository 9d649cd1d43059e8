"""LangGraph behind the `Engine` protocol, to reach the features that the toy engine and sanctum lack."""

from typing import Annotated, Any, TypedDict

from langgraph.channels import AnyValue, BinaryOperatorAggregate, EphemeralValue, LastValue, Topic
from langgraph.errors import GraphRecursionError, InvalidUpdateError, NodeTimeoutError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy, Send

from pregelsim.conformance.seeds import Search, run_seed
from pregelsim.simulator.adapter import OFFERED, Profile
from pregelsim.simulator.targets.adapted import AdaptedTarget
from pregelsim.spec.features import features_of


class LangGraph:
    features = OFFERED - {"saver", "slow-saver", "new-input", "crash", "reject", "lose_ack"}
    profile = Profile(router_forgets_ephemeral=True, defers_beside_sends=True)

    def __init__(self):
        self.errors = {
            InvalidUpdateError: "conflict",
            GraphRecursionError: "recursion limit",
            NodeTimeoutError: "timeout",
            TimeoutError: "step timeout",
        }

    def build(self, graph):
        keys = {key: Annotated[Any, self.channel(graph, key)] for key in graph.keys}
        builder = StateGraph(TypedDict("State", keys))
        for node in graph.nodes:
            self.add(builder, node)
        for name in graph.entry:
            builder.add_edge(START, name)
        for join in graph.joins:
            builder.add_edge(list(join.sources), join.target)
        compiled = builder.compile()
        compiled.step_timeout = graph.step_timeout
        config = {"recursion_limit": graph.recursion_limit, "max_concurrency": graph.max_concurrency}

        async def invoke(values):
            return await compiled.ainvoke(values, config) or {}

        return invoke

    def channel(self, graph, key):
        kind = graph.keys[key]
        if key in graph.reducers:
            return BinaryOperatorAggregate(Any, graph.reducers[key])
        if kind in ("topic", "accumulate"):
            return Topic(Any, accumulate=kind == "accumulate")
        return {"last": LastValue, "ephemeral": EphemeralValue, "any": AnyValue}[kind](Any)

    def add(self, builder, node):
        def index(config):
            place = config["metadata"]["langgraph_path"][1]
            return place if isinstance(place, int) else None

        def destinations(result):
            return [*result.to, *(Send(*send) for send in result.sends)]

        async def run(state, config):
            result = await node.run(state, config["metadata"]["langgraph_step"], index(config))
            return Command(update=result.writes, goto=destinations(result))

        async def route(state, config):
            return destinations(await node.route(state, index(config)))

        retries = [
            RetryPolicy(each.interval, 1, max_attempts=each.attempts, jitter=False, retry_on=each.matches)
            for each in node.retries
        ]
        builder.add_node(node.name, run, defer=node.defer, timeout=node.timeout, retry_policy=retries or None)
        for target in node.edges:
            builder.add_edge(node.name, target)
        if node.has_router:
            builder.add_conditional_edges(node.name, route)


def test_a_full_engine_breaks_no_must_clause():
    target = AdaptedTarget("langgraph", LangGraph())
    verdicts = [run_seed(target, Search(""), seed) for seed in range(80)]
    assert [each for verdict in verdicts for each in verdict.violations if each.level == "MUST"] == []
    used = frozenset().union(*(features_of(verdict.trace.scenario) for verdict in verdicts))
    assert used >= {"goto", "send", "join", "retry", "max-concurrency"}

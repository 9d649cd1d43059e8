"""Runs with no fault save only at their end, which must neither hide a finding nor make one."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END
from langgraph.types import interrupt

from pregelsim.conformance import explore


def racing(steps, detour, **options):
    """Goes on to `detour` only if b runs before a, which leaves no mark in the state."""

    def factory():
        seen = []
        builder = steps(
            {name: lambda _, name=name: seen.append(name) for name in "ab"}, {"join": lambda _: {"value": 1}}
        )
        builder.add_node("detour", detour)
        builder.add_conditional_edges("join", lambda _: "detour" if seen[0] == "b" else END)
        return builder.compile(**options)

    return factory


def test_a_race_that_needs_the_state_which_the_factory_stored(steps, clauses):
    def factory(config):
        seen = []
        racers = {name: lambda state, name=name: seen.extend(name * ("other" in state)) for name in "ab"}
        graph = steps(racers, {"join": lambda _: {"value": seen == ["b", "a"]}}).compile(InMemorySaver())
        graph.update_state(config, {"other": 1}, as_node="join")
        return graph

    assert clauses(explore(factory, faults=False, runs=3)) == ["graph-order"]


@pytest.mark.parametrize("sync", [False, True])
def test_a_question_that_only_another_order_asks(steps, clauses, sync):
    factory = racing(steps, lambda _: {"other": interrupt("Sure?")})
    assert clauses(explore(factory, faults=False, sync=sync, runs=3)) == ["graph-order"]
    answered = explore(factory, answer=2, faults=False, sync=sync, runs=3)
    assert "other depends on the order" in answered.findings[0].message


def test_a_breakpoint_that_only_another_order_reaches_is_resumed(steps):
    report = explore(racing(steps, lambda _: None, interrupt_before=["detour"]), faults=False, runs=3)
    assert (report.findings, report.tasks) == ([], 3 + 3 + 4)


def test_a_subgraph_that_only_another_order_enters_gets_past_its_breakpoint(steps):
    inner = steps({"inner": lambda _: None}).compile(interrupt_before=["inner"])
    report = explore(racing(steps, inner), faults=False, runs=3)
    assert (report.findings, report.tasks) == ([], 3 + 3 + 6)


def test_a_node_that_reads_its_own_checkpoints_is_no_finding(steps):
    def read(state, config):
        thread = {"configurable": {"thread_id": config["configurable"]["thread_id"]}}
        return {"value": graph.checkpointer.get_tuple(thread) is not None}

    graph = steps({"a": lambda _: None, "b": lambda _: None}, read).compile(InMemorySaver())
    assert not explore(graph, faults=False, runs=10, durability="sync").findings


def test_a_graph_that_streams_nothing(steps):
    report = explore(steps({"a": lambda _: None, "b": lambda _: None}), faults=False, runs=10)
    assert (report.findings, report.runs) == ([], 10)

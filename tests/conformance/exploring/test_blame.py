"""LangGraph's known defects, met by correct graphs."""

import asyncio
import subprocess
import sys
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
from langchain_core.tools import tool
from langgraph.channels import Topic
from langgraph.func import task
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from pregelsim.conformance import explore


@tool
def notify() -> None:
    """Tell somebody."""


def blamed(report):
    return {(each.clause, each.blame) for each in report.findings}


def logs(name):
    return lambda _: {"log": [name]}


def uneven_join(steps, long2):
    builder = steps({"short": logs("short"), "long1": logs("long1")})
    builder.add_node("long2", long2).add_edge("long1", "long2")
    return builder.add_node("join", logs("join")).add_edge(["short", "long2"], "join")


def test_a_route_that_langgraph_drops(steps):
    async def route(state):
        await asyncio.sleep(1)
        return "b"

    builder = steps({"a": lambda _: {"log": ["a"]}}).add_node("b", lambda _: {"log": ["b"]})
    builder.add_conditional_edges("a", route)
    report = explore(builder, runs=40)
    (finding,) = report.findings
    assert (finding.clause, finding.blame, report.failed) == ("unfinished-reruns", "engine", False)
    assert "the router after a waits" in finding.account
    assert explore(builder, runs=40, fail_on_engine=True).failed


def test_a_join_that_a_late_save_loses(steps):
    options = {"runs": 110, "faults": ["crash"]}
    report = explore(uneven_join(steps, logs("long2")), **options)
    assert blamed(report) == {("stored-matches-live", "engine")}
    assert any(line.startswith("every crash point") for line in report.covered)
    assert not explore(uneven_join(steps, logs("long2")), **options, durability="sync").findings


def test_a_broken_join_excuses_no_double_send(steps):
    def careless(_):
        notify.invoke({})
        interrupt("Sent?")

    report = explore(uneven_join(steps, careless), answer=True, durability="exit", runs=1)
    assert blamed(report) == {("graph-effect", "graph")}


def test_a_topic_that_a_late_save_doubles(steps):
    class State(TypedDict, total=False):
        news: Annotated[list, Topic(str, accumulate=True)]

    builder = steps(*({name: lambda _, name=name: {"news": name}} for name in "abc"), state=State)
    assert blamed(explore(builder, runs=60, faults=["crash"])) == {("stored-matches-live", "engine")}


@pytest.mark.parametrize("sync", [False, True])
def test_a_task_that_gets_no_worker(steps, sync):
    @task
    def work():
        return 1

    async def waits(_):
        return {"value": await work()}

    caller = (lambda _: {"value": work().result()}) if sync else waits
    builder = steps({"a": caller, "b": caller})
    report = explore(builder, config={"max_concurrency": 1}, sync=sync)
    assert blamed(report) == {("termination", "engine")}
    assert "the plain run never ends" in report.not_covered[0]


def test_a_task_that_hangs_is_the_graphs_fault(steps):
    @task
    async def work():
        await asyncio.Event().wait()

    async def waits(_):
        await work()

    assert blamed(explore(steps(waits), config={"max_concurrency": 5})) == {("graph-deadlock", "graph")}


@pytest.mark.parametrize(
    ("durability", "clauses"), [("async", {"recovery"}), ("sync", {"agrees-with-reference"})]
)
def test_a_subgraph_with_its_own_memory(steps, durability, clauses):
    inner = steps({"inner": lambda state: {"value": state.get("value", "") + "i"}}).compile(checkpointer=True)
    builder = steps(
        {"sub": inner},
        {"next": lambda state: {"value": state["value"] + "n", "other": state.get("other", 0) + 1}},
    )
    builder.add_conditional_edges("next", lambda state: END if state["other"] == 2 else "sub")
    report = explore(builder, runs=140, faults=["crash"], durability=durability)
    assert {blame for _, blame in blamed(report)} == {"engine"}
    assert clauses <= {clause for clause, _ in blamed(report)}


def test_plain_langgraph_applies_that_visit_twice(tmp_path):
    pytest.importorskip("langgraph.checkpoint.sqlite")
    script = Path(__file__).with_name("subgraph_ahead_of_parent.py")
    done = subprocess.run([sys.executable, script, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["unbroken: inin", "resumed: iniin"]


@pytest.mark.skipif("error_handler" not in StateGraph.add_node.__code__.co_varnames, reason="no handlers yet")
def test_a_finished_handler_that_runs_again(steps):
    builder = steps({"ask": lambda _: {"value": interrupt("Go on?")}})
    builder.add_node("fail", lambda _: 1 / 0, error_handler=lambda _: {"other": notify.invoke({})})
    report = explore(builder.add_edge(START, "fail"), answer=True, runs=1)
    assert blamed(report) == {("finished-handler-not-rerun", "engine")}

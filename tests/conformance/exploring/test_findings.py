"""What is reported with no assertion written, and what is not."""

import asyncio
import datetime
import itertools
import operator
import random
import time
import uuid
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.channels import UntrackedValue
from langgraph.func import entrypoint, task
from langgraph.graph import END, MessagesState
from langgraph.managed import RemainingSteps
from langgraph.types import RetryPolicy

from pregelsim.conformance import BadInput, FakeChatModel, explore


def test_an_exception_in_one_order_has_only_the_users_frames(steps):
    def factory():
        shared = {}
        return steps({"a": lambda _: shared.update(key=1), "b": lambda _: {"value": shared["key"]}})

    (finding,) = explore(factory, runs=30).findings
    assert (finding.clause, len(finding.case.moves)) == ("graph-order", 1)
    assert "KeyError" in finding.account and "test_findings.py" in finding.account
    assert "site-packages" not in finding.account and "simulator" not in finding.account


def test_a_plain_run_that_fails_is_bad_input(steps):
    with pytest.raises(BadInput, match=r"(?s)plain run.*test_findings.py.*ZeroDivisionError"):
        explore(steps({"a": lambda _: 1 / 0}))


@pytest.mark.parametrize("sync", [False, True])
def test_ids_times_and_random_numbers_are_no_findings(steps, sync):
    def stamp(state):
        began = time.perf_counter()
        time.sleep(random.random())
        now = datetime.datetime.now()
        took = f"took {time.perf_counter() - began:.2f} s"
        return {
            "log": [
                uuid.uuid4().hex[:8],
                now,
                now.strftime("%H:%M"),
                time.time(),
                took,
                {str(uuid.uuid4()): 1},
            ]
        }

    assert not explore(steps({"a": stamp, "b": stamp, "c": stamp}), runs=60, sync=sync).findings

    def draw(state):
        return {"log": [random.randrange(10**6)]}

    assert not explore(steps({"a": draw, "b": draw}), runs=10, faults=False, sync=sync).findings


def test_a_timestamp_does_not_hide_the_race_beside_it(steps, clauses):
    def factory():
        count = itertools.count()
        return steps(dict.fromkeys("ab", lambda _: {"log": [f"{time.time()} ticket {next(count)}"]}))

    assert clauses(explore(factory, runs=5, faults=False)) == ["graph-order"]


def test_message_ids_are_no_findings(steps):
    model = FakeChatModel()
    nodes = {
        "a": lambda state: {"messages": [model.invoke(state["messages"])]},
        "b": lambda _: {"messages": AIMessage("b")},
    }
    assert not explore(steps(nodes, state=MessagesState), {"messages": [("user", "hello")]}, runs=40).findings


def test_a_rerun_that_returns_something_new_is_only_a_should(steps, clauses):
    def factory():
        count = itertools.count()
        return steps(
            {"ask": lambda _: {"value": next(count)}}, {"use": lambda state: {"other": state["value"]}}
        )

    report = explore(factory, runs=40)
    assert (clauses(report), report.failed) == (["graph-rerun"], False)


def test_a_graph_that_differs_from_itself_is_told_how_to_ignore_it(steps, clauses):
    count = itertools.count()
    graph = steps({"a": lambda _: {"value": next(count)}, "b": lambda _: {"other": 1}}).compile()
    report = explore(graph, runs=20)
    assert (clauses(report), report.failed) == (["graph-repeatable"], False)
    assert "--ignore value" in report.findings[0].account
    assert not explore(graph, runs=20, ignore="value").findings


@pytest.mark.parametrize(
    ("value", "words"), [({"at": (1, 2)}, "value.at comes back"), (print, "cannot be saved")]
)
def test_a_value_that_does_not_survive_its_checkpoint(steps, value, words):
    (finding,) = explore(steps({"a": lambda _: {"value": value}}), runs=1).findings
    assert (finding.clause, finding.level) == ("graph-checkpoint", "MUST")
    assert words in finding.message


def test_mutation_is_a_should_until_it_has_a_consequence(steps, clauses):
    async def bystander(state):
        await asyncio.sleep(1)

    async def grow(state):
        await asyncio.sleep(0.5)
        state["value"].append(1)

    graph = steps([bystander, grow], {"last": lambda _: None})
    calm = explore(graph, {"value": []}, runs=10, faults=False)
    assert [each.message for each in calm.findings] == ["grow changes value in place."]
    assert not calm.failed
    struck = explore(graph, {"value": []}, first=True)
    assert clauses(struck) == ["graph-recovery", "graph-mutation"]
    assert "A likely cause: grow changes" in struck.findings[0].account


def test_assigning_to_the_tasks_own_dict_is_no_mutation(steps):
    def assign(state):
        state["value"] = 2
        return {"value": state["value"]}

    assert not explore(steps(assign), {"value": 1}, runs=20).findings


def test_a_lock_that_a_cancellation_leaves_held_is_a_deadlock(steps):
    def factory():
        lock = asyncio.Lock()

        async def careless(state):
            await lock.acquire()
            await asyncio.sleep(1)
            lock.release()

        return steps(careless)

    (finding,) = explore(factory, faults=["cancel"], runs=20).findings
    assert finding.clause == "graph-deadlock" and "in careless" in finding.account
    assert not explore(factory, faults=["crash"], runs=20).findings


def test_a_failure_that_the_graph_absorbs_is_not_compared(steps):
    async def forgiving(state):
        try:
            await asyncio.sleep(1)
        except ConnectionError:
            return {"value": "fallback"}
        return {"value": "fresh"}

    report = explore(steps(forgiving), faults=["fail"], runs=10)
    assert not report.findings
    assert any("absorbed a fault" in line for line in report.not_covered)


def test_a_failure_that_is_retried_is_compared(steps, clauses):
    def factory():
        sent = []
        return steps(
            {"send": lambda _: sent.append(1)},
            {"n": lambda _: {"value": len(sent)}},
            retry_policy=RetryPolicy(),
        )

    assert clauses(explore(factory, faults=["fail"], runs=10)) == ["graph-recovery"]


def test_a_loop_that_counts_its_remaining_steps_is_not_compared_after_a_resume(steps):
    class State(TypedDict, total=False):
        left: RemainingSteps
        rounds: Annotated[int, operator.add]

    builder = steps({"loop": lambda _: {"rounds": 1}}, state=State)
    builder.add_conditional_edges("loop", lambda state: END if state["left"] <= 2 else "loop")
    report = explore(builder, config={"recursion_limit": 6}, runs=10)
    assert not report.findings
    assert any("steps that are left" in line for line in report.not_covered)


def test_an_untracked_value_read_after_a_restart_is_not_covered(steps):
    class State(TypedDict, total=False):
        client: Annotated[str, UntrackedValue]
        value: str

    graph = steps(
        {"a": lambda _: {"client": "x"}}, {"b": lambda state: {"value": state.get("client")}}, state=State
    )
    report = explore(graph, runs=40)
    assert not report.findings
    assert any("untracked key client" in line for line in report.not_covered)


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("racy", [False, True])
def test_the_functional_api(sync, racy, clauses):
    def factory():
        arrivals = []

        @task
        def fetch(number):
            time.sleep(1)
            arrivals.append(number)
            return number

        @entrypoint()
        def flow(numbers):
            results = [future.result() for future in [fetch(number) for number in numbers]]
            return arrivals if racy else results

        return flow

    assert clauses(explore(factory, [1, 2, 3], runs=40, sync=sync)) == ["graph-order"] * racy


def test_checks_on_the_end_each_step_and_how_often_a_node_ran(steps):
    graph = steps({"a": lambda _: {"value": 1}}, {"b": lambda _: {"value": 2}})

    def once(run):
        assert run.count("a") == 1

    (finding,) = explore(graph, check=once, runs=20).findings
    assert (finding.clause, len(finding.case.faults)) == ("graph-check", 1)
    assert not explore(graph, check=[once, lambda run: run["value"] == 2], faults=False).findings
    (finding,) = explore(graph, check_step=lambda state: state.get("value") != 1, runs=3).findings
    assert not finding.case.moves

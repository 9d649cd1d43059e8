"""Python engines behind the `Engine` protocol."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from pregelsim.conformance import BadInput, HarnessError
from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.seeds import Search, run_seed
from pregelsim.simulator.adapter import Profile
from pregelsim.simulator.targets.adapted import AdaptedTarget


class Conflict(Exception):
    pass


class OutOfSteps(Exception):
    pass


class Threaded:
    """Static edges only, with each step on a pool."""

    features = ("fold", "fail", "planned-failure")
    profile = Profile(siblings="await")

    def __init__(self):
        self.errors = {Conflict: "conflict", OutOfSteps: "recursion limit"}

    def build(self, graph):
        return lambda state: asyncio.to_thread(self.run, graph, state)

    def run(self, graph, state):
        nodes, due = {node.name: node for node in graph.nodes}, sorted(graph.entry)
        for step in range(1, graph.recursion_limit + 1):
            if not due:
                return state
            with ThreadPoolExecutor(len(due)) as pool:
                futures = [pool.submit(self.run_node, nodes[name], state, step) for name in due]
            state = self.merge(graph, state, [future.result() for future in futures])
            due = sorted({target for name in due for target in nodes[name].edges})
        raise OutOfSteps

    def run_node(self, node, state, step):
        return node.run_blocking(state, step).writes

    def merge(self, graph, state, updates):
        merged, writes = dict(state), [pair for update in updates for pair in update.items()]
        for key, value in writes:
            if key in graph.reducers:
                merged[key] = graph.reducers[key](merged[key], value) if key in merged else value
            elif sum(key in update for update in updates) > 1:
                raise Conflict
            else:
                merged[key] = value
        return merged


class Leaky(Threaded):
    def run_node(self, node, state, step):
        writes = super().run_node(node, state, step)
        state.update(writes)
        return writes


class Backwards(Threaded):
    def merge(self, graph, state, updates):
        return super().merge(graph, state, updates[::-1])


def engine_that_builds(build):
    engine = Threaded()
    engine.build = build
    return engine


def clauses_broken(engine, seeds):
    target = AdaptedTarget("under test", engine)
    return {each.clause for seed in range(seeds) for each in run_seed(target, Search(""), seed).violations}


def test_a_sound_engine_on_threads_passes(caplog):
    assert clauses_broken(Threaded(), 40) == set()
    assert caplog.messages == []


def test_an_engine_that_changes_a_running_tasks_input_is_caught():
    assert "step-isolation" in clauses_broken(Leaky(), 20)


def test_another_merge_order_breaks_no_clause_about_lost_writes():
    assert clauses_broken(Backwards(), 60) - {"agrees-with-reference"} == {"merge-order"}


def test_an_engine_that_hangs_breaks_termination():
    engine = engine_that_builds(lambda graph: lambda state: asyncio.Event().wait())
    assert clauses_broken(engine, 1) == {"termination"}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda graph: 1 / 0, "ZeroDivisionError"),
        (lambda graph: None, "no function"),
        (lambda graph: lambda state: state, "cannot be awaited"),
        (lambda graph: lambda state: asyncio.sleep(0), "no mapping"),
        (lambda graph: lambda state: asyncio.sleep(0, {"log": object()}), "no node wrote"),
        (lambda graph: lambda state: graph.nodes[0].run(state, None), "not a state and a step"),
        (lambda graph: lambda state: graph.nodes[0].route(state), "a task that has run"),
    ],
)
def test_misuse_is_blamed_on_the_adapter(build, message):
    with pytest.raises(HarnessError, match=message):
        clauses_broken(engine_that_builds(build), 5)


@pytest.mark.parametrize(
    ("member", "value", "message"),
    [
        ("features", {"subgraph"}, "declares \\['subgraph'\\]"),
        ("features", {"routers"}, "did you mean 'router'"),
        ("features", "router", "`features` of"),
        ("features", None, "`features` of"),
        ("errors", [Conflict], "`errors` of"),
        ("errors", {OutOfSteps: "recursion-limit"}, "`errors` of"),
        ("profile", {"siblings": "await"}, "`profile` of"),
        ("profile", Profile(siblings="wait"), "`profile` of"),
        ("versions", "1.0", "`versions` of"),
        ("versions", {"engine": 1.0}, "`versions` of"),
    ],
)
def test_a_slip_in_what_an_engine_declares_is_refused(member, value, message):
    engine = Threaded()
    setattr(engine, member, value)
    with pytest.raises(BadInput, match=message):
        AdaptedTarget("under test", engine)


def test_an_undeclared_error_is_pointed_out_once(caplog):
    async def invoke(state):
        return state.missing

    assert clauses_broken(engine_that_builds(lambda graph: invoke), 3) == {"no-spurious-error"}
    [warning] = caplog.messages
    assert "no attribute 'missing'" in warning
    assert f"{__file__}, line {invoke.__code__.co_firstlineno + 1}" in warning


def test_an_object_that_is_no_engine_is_told_what_it_lacks():
    with pytest.raises(BadInput, match="lacks features, errors, build"):
        find_engine("math:pi")

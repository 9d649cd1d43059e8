"""Real LangGraph in a World, through its public API."""

import asyncio
import concurrent.futures
import gc
import inspect
import operator
import random
import time
import warnings
import weakref
from typing import Annotated, TypedDict

import greenlet
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import RetryPolicy

from pregelsim.simulator.virtual import World

pytestmark = pytest.mark.filterwarnings("error")

MODES = ["async", "sync", "sync nodes under async"]
every_mode = pytest.mark.parametrize("mode", MODES)


class State(TypedDict):
    log: Annotated[list[str], operator.add]


class Run:
    """Parks nodes and saves at gates, and opens them in an order drawn from the seed."""

    def __init__(self, world, mode, seed=0):
        self.world, self.mode = world, mode
        self.order = random.Random(seed)
        self.gates, self.events = [], []

    def gate(self, name, future):
        self.events.append(("parked", name, self.world.now))
        self.gates.append(future)
        return future

    def node(self, name, finish=lambda: None):
        def result():
            get_stream_writer()(name)
            finish()
            return {"log": [name]}

        async def in_task(state):
            await self.gate(name, self.world.future())
            return result()

        def in_thread(state):
            self.gate(name, concurrent.futures.Future()).result()
            return result()

        return in_task if self.mode == "async" else in_thread

    def saver(self):
        run = self

        class GatedSaver(InMemorySaver):
            def put(self, *args):
                run.gate("save", concurrent.futures.Future()).result()
                return super().put(*args)

            async def aput(self, *args):
                await run.gate("save", run.world.future())
                return super().put(*args)

        return GatedSaver()

    def start(self, graph, given, **config):
        config["configurable"] = {"thread_id": "t"}
        options = {"stream_mode": ["updates", "custom"], "subgraphs": True}

        async def stream():
            async for chunk in graph.astream(given, config, **options):
                self.events.append(chunk)

        if self.mode == "sync":
            return self.world.start_thread(lambda: self.events.extend(graph.stream(given, config, **options)))
        return self.world.start_task(stream())

    def drive(self, decisions=1000, together=False):
        for _ in range(decisions):
            self.world.settle()
            self.gates = [gate for gate in self.gates if not gate.done()]
            if self.gates:
                for gate in self.gates if together else [self.order.choice(self.gates)]:
                    gate.set_result(None)
            elif (deadline := self.world.next_timer()) is not None:
                self.world.advance(deadline)
            else:
                return


def fan_out(nodes, checkpointer=None, **options):
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(name, node, **options)
        builder.add_edge(START, name)
    return builder.compile(checkpointer=checkpointer)


def nested(run, saver):
    inner = fan_out({name: run.node(name) for name in "xy"})
    return fan_out({"a": run.node("a"), "b": run.node("b"), "inner": inner}, saver)


def fail_with(error):
    def finish():
        raise error

    return finish


def crash_and_resume(mode, seed, decisions):
    with World(seed) as world:
        run = Run(world, mode, seed)
        saver = run.saver()
        graph = nested(run, saver)
        crashed = run.start(graph, {"log": []}, max_concurrency=None if seed % 2 else 3)
        run.drive(decisions)
        world.kill()
        assert crashed.done()
        assert world.next_timer() is None
        run.gates.clear()
        config = {"configurable": {"thread_id": "t"}}
        resumed = run.start(graph, None if saver.get_tuple(config) else {"log": []})
        run.drive()
        assert resumed.done() and resumed.exception() is None
        history = list(graph.get_state_history(config))
    assert history[0].values == {"log": ["a", "b", "x", "y"]}
    return run.events, [(state.metadata["step"], state.config) for state in history]


def winner_of_simultaneous_failures(mode, seed):
    with World(seed) as world:
        run = Run(world, mode)
        graph = fan_out({name: run.node(name, fail_with(KeyError(name))) for name in "abcd"})
        call = run.start(graph, {"log": []})
        run.drive(together=True)
        return call.exception().args


@every_mode
def test_the_seed_decides_which_of_several_failures_wins(mode):
    winners = [winner_of_simultaneous_failures(mode, seed) for seed in range(8)]
    assert winners == [winner_of_simultaneous_failures(mode, seed) for seed in range(8)]
    assert len(set(winners)) > 1


@every_mode
def test_a_crash_anywhere_is_silent_repeatable_and_recoverable(mode, caplog):
    for decisions in range(12):
        events, history = crash_and_resume(mode, decisions, decisions)
        assert (events, history) == crash_and_resume(mode, decisions, decisions)
        # History is sorted by checkpoint id.
        assert [step for step, _ in history] == sorted((step for step, _ in history), reverse=True)
    gc.collect()
    assert not caplog.records


def live_greenlets():
    return sum(type(each) is greenlet.greenlet and each.gr_frame is not None for each in gc.get_objects())


@every_mode
def test_a_crash_leaves_nothing_behind(mode):
    before = live_greenlets()
    with World() as world:
        run = Run(world, mode)
        run.start(nested(run, run.saver()), {"log": []})
        run.drive(2)
        world.settle()
    gone = weakref.ref(run)
    del run, world
    gc.collect()
    assert gone() is None
    assert live_greenlets() == before


@every_mode
def test_retries_back_off_in_virtual_time_with_seeded_jitter(mode):
    def attempt_times(seed):
        with World(seed) as world:
            run = Run(world, mode)
            nodes = {"a": run.node("a", fail_with(ConnectionError()))}
            call = run.start(fan_out(nodes, retry_policy=RetryPolicy(initial_interval=100)), {"log": []})
            run.drive()
            assert isinstance(call.exception(), ConnectionError)
            return [event[2] for event in run.events if event[0] == "parked"]

    first, second, third = attempt_times(1)
    assert first == 0 and 100 <= second <= 101 and third > 200
    assert attempt_times(1) == [first, second, third] != attempt_times(2)


@every_mode
def test_step_timeout_is_a_timer(mode):
    warnings.filterwarnings("ignore", "Using `step_timeout`")
    with World() as world:
        run = Run(world, mode)
        graph = fan_out({name: run.node(name) for name in "ab"})
        graph.step_timeout = 60
        call = run.start(graph, {"log": []})
        world.settle()
        assert world.next_timer() == 60
        world.advance(60)
        run.drive()
        assert isinstance(call.exception(), TimeoutError)


@pytest.mark.skipif(
    "timeout" not in inspect.signature(StateGraph.add_node).parameters, reason="no node timeouts"
)
def test_node_timeout_is_a_timer():
    with World() as world:
        run = Run(world, "async")
        call = run.start(fan_out({"a": run.node("a")}, timeout=45), {"log": []})
        world.settle()
        world.advance(world.next_timer())
        world.settle()
        assert (world.now, type(call.exception()).__name__) == (45, "NodeTimeoutError")


def test_cancelling_a_call_reaches_nodes_inside_subgraphs():
    with World() as world:
        run = Run(world, "async")
        call = run.start(nested(run, None), {"log": []})
        world.settle()
        call.cancel()
        world.settle()
        assert call.cancelled()
        assert [gate.cancelled() for gate in run.gates] == [True] * 4


def test_nodes_cancelled_while_queued_leave_no_warning():
    def cancel_while_queued():
        with World() as world:
            run = Run(world, "async")
            call = run.start(nested(run, None), {"log": []}, max_concurrency=1)
            world.settle()
            call.cancel()
            world.settle()

    with warnings.catch_warnings(record=True, action="always") as caught:
        cancel_while_queued()
        gc.collect()
    assert not caught


def call_tasks(mode):
    finished = []

    @task
    def in_thread(seconds):
        time.sleep(seconds)
        finished.append(seconds)
        return seconds

    @task
    async def in_task(seconds):
        await asyncio.sleep(seconds)
        finished.append(seconds)
        return seconds

    @entrypoint(checkpointer=InMemorySaver())
    def sync_flow(delays):
        return [future.result() for future in [in_thread(delay) for delay in delays]]

    @entrypoint(checkpointer=InMemorySaver())
    async def async_flow(delays):
        return await asyncio.gather(*map(in_task, delays))

    with World() as world:
        run = Run(world, mode)
        run.start(async_flow if mode == "async" else sync_flow, [30, 10, 20])
        run.drive()
        return finished, run.events


@every_mode
def test_task_calls_overlap(mode):
    finished, events = call_tasks(mode)
    assert finished == [10, 20, 30]
    assert list(events[-1][2].values()) == [[30, 10, 20]]


def test_max_concurrency_limits_sync_nodes():
    with World() as world:
        run = Run(world, "sync")
        graph = fan_out({name: run.node(name) for name in "abcd"})
        call = world.start_thread(lambda: graph.invoke({"log": []}, {"max_concurrency": 2}))
        world.settle()
        assert len(run.gates) == 2
        run.drive()
        assert call.result(0) == {"log": list("abcd")}

"""The ledger beside real graphs, with no scheduler: each of these repeats happens on every schedule."""

from contextlib import suppress
from typing import Annotated

import pytest
import requests
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command, interrupt

from pregelsim.simulator.traffic.ledger import Ledger
from pregelsim.simulator.traffic.site import Caller
from pregelsim.simulator.traffic.tools import watching_tools
from pregelsim.simulator.virtual import World


@tool
def send(to: str) -> str:
    """Send."""
    return "sent"


@tool
def send_if_approved(to: str, state: Annotated[dict, InjectedState]) -> str:
    """Ask, then send."""
    return interrupt(to)


def call(to, name="send"):
    return {"type": "tool_call", "name": name, "args": {"to": to}, "id": f"call {to}"}


def repeats(node, *, calls=(), idempotent=()):
    """Runs a graph of one node to its end, with a yes to every question."""
    execution = 0
    ledger = Ledger(lambda: Caller("node", "node", execution), idempotent)
    builder = StateGraph(MessagesState).add_node("node", node).add_edge(START, "node")
    graph = builder.compile(InMemorySaver())

    def converse():
        nonlocal execution
        given = {"messages": [AIMessage("", tool_calls=list(calls))]}
        while "__interrupt__" in graph.invoke(given, {"configurable": {"thread_id": "1"}}):
            given, execution = Command(resume="yes"), execution + 1

    with watching_tools(lambda: ledger, {}), World() as world:
        done = world.start_thread(converse)
        world.settle()
        done.result(0)
    return [f"{each.again.name} {each.again.arguments}" for each in ledger.repeats()], len(ledger.effects)


@pytest.mark.parametrize("given", [call, lambda to: {"to": to}], ids=["with an id", "without"])
def test_asking_and_sending_in_turn_sends_the_first_twice(given):
    def node(_):
        for to in "AB":
            interrupt(to)
            send.invoke(given(to))

    assert repeats(node) == (['send {"to": "A"}'], 3)
    assert repeats(node, idempotent=["send"]) == ([], 3)


def test_one_call_id_carried_out_twice_is_a_repeat_but_equal_arguments_are_not():
    def twice(given):
        return lambda _: [send.invoke(given) for _ in range(2)] and None

    assert repeats(twice(call("A"))) == (['send {"to": "A"}'], 2)
    assert repeats(twice({"to": "A"})) == ([], 2)


def test_a_tool_that_asks_first_is_carried_out_once_but_its_neighbour_is_not():
    tools = ToolNode([send, send_if_approved])
    assert repeats(tools, calls=[call("A", "send_if_approved")]) == ([], 1)
    assert repeats(tools, calls=[call("B"), call("A", "send_if_approved")]) == (['send {"to": "B"}'], 3)


@pytest.mark.parametrize(
    ("method", "path", "keys", "repeated"),
    [
        ("POST", "/mail/send", [None, None], True),
        ("POST", "/mail/send", ["one", "other"], True),
        ("POST", "/mail/send", ["one", "one"], False),
        ("PUT", "/mail/draft", [None, None], False),
        ("GET", "/mail", [None, None], False),
        ("POST", "/search", [None, None], False),
    ],
)
def test_which_requests_repeat_a_write(method, path, keys, repeated, bench, provider):
    def work():
        for execution, key in enumerate(keys):
            bench.at = Caller("node", "node", execution)
            headers = {"x-api-key": provider.key, "Idempotency-Key": key}
            requests.request(method, provider.url + path, json={"query": "x"}, headers=headers)

    bench.record(work)
    assert bool(bench.ledger.repeats()) == repeated
    assert len(provider.requests) == 1


@pytest.mark.parametrize(("fault", "repeated"), [("cut", 1), ("429", 0)])
def test_a_write_whose_answer_was_lost_is_repeated_by_a_retry(fault, repeated, bench, provider):
    def work():
        for _ in range(2):
            with suppress(requests.RequestException):
                url = provider.url + "/mail/send"
                return requests.post(url, headers={"x-api-key": provider.key}).raise_for_status()
        return None

    bench.record(work)
    bench.replay(work, faults=[fault])
    assert len(bench.ledger.repeats()) == repeated


def in_world(ledger, stubs, work):
    with watching_tools(lambda: ledger, stubs), World() as world:
        done = world.start_task(work())
        world.settle()
        done.result()


def test_a_stub_replaces_the_body_alone():
    @tool(response_format="content_and_artifact")
    async def fetch(page: int) -> tuple[str, bytes]:
        """Fetch."""
        raise AssertionError

    async def work():
        assert send.invoke({"to": "A"}) == {"id": 7}
        assert send.invoke(call("B")).content == '{"id": 7}'
        assert await fetch.ainvoke({"page": 1}) == "text"
        with pytest.raises(ValueError, match="page"):
            await fetch.ainvoke({"page": "first"})

    in_world(ledger := Ledger(), {"send": {"id": 7}, "fetch": "text"}, work)
    assert len(ledger.effects) == 3
    assert send.invoke({"to": "A"}) == "sent"


def test_a_watched_tool_keeps_its_state_config_and_error_handling():
    class Counter(BaseTool):
        name: str = "count"
        description: str = "Count."
        total: int = 0

        def _run(self, step: int, config: RunnableConfig, run_manager=None):
            if not step:
                raise ToolException("no step")
            self.total += step
            return config["tags"], run_manager is not None

    async def work():
        assert counter.invoke({"step": 1}, {"tags": ["a"]}) == (["a"], True)
        assert await counter.ainvoke({"step": 2}, {"tags": ["b"]}) == (["b"], True)
        assert counter.invoke({"step": 0}) == "no step"

    counter = Counter(handle_tool_error=True)
    in_world(ledger := Ledger(), {}, work)
    assert (counter.total, len(ledger.effects)) == (3, 2)

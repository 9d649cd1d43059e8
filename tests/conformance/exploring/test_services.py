"""Requests, recordings and the ledger under the scheduler, on small graphs that speak plain HTTP."""

import asyncio
import datetime
import json
import os
import uuid
from contextlib import suppress
from typing import TypedDict

import aiohttp
import httpx
import pytest
from langchain_core.tools import tool
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from pregelsim.conformance import Answer, BadInput, explore, export_test
from pregelsim.conformance.files.recordings import read_recording

KEY = "k3y-0f-the-test-9d41c7"


class State(TypedDict, total=False):
    given: str
    a: object
    b: object


def side_by_side(**nodes):
    builder = StateGraph(State)
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(START, name)
    return builder


def in_a_row(*nodes):
    return StateGraph(State).add_sequence(nodes).add_edge(START, nodes[0].__name__)


def clauses(report):
    return [finding.clause for finding in report.findings]


@pytest.fixture
def provider(mock_provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with mock_provider(key=KEY) as provider:

        async def post(path, **body):
            async with httpx.AsyncClient(headers={"x-api-key": KEY}) as client:
                return (await client.post(provider.url + path, json=body)).raise_for_status().json()

        async def ask(text, **options):
            messages = [{"role": "user", "content": text}]
            reply = await post("/v1/chat/completions", model="m", messages=messages, **options)
            return reply["choices"][0]["message"]["content"]

        provider.post, provider.ask = post, ask
        yield provider


@pytest.fixture
def tape(tmp_path):
    return tmp_path / "tape.json"


def test_parallel_calls_keep_their_replies_in_every_order(provider, tape):
    async def a(_):
        return {"a": await asyncio.gather(provider.ask("Sample."), provider.ask("Sample."))}

    async def b(_):
        return {"b": await provider.ask("Sample.")}

    replies = set()
    graph = side_by_side(left=a, right=b)
    report = explore(graph, record=True, recording=tape, runs=40, check=lambda end: replies.update(end["a"]))
    assert (report.findings, len(provider.requests), len(replies)) == ([], 3, 2)


def test_a_late_response_shows_a_race(provider, tape):
    def build():
        shared = {}

        async def slow(_):
            shared["last"] = "slow"
            await provider.ask("Take your time.")
            return {"a": shared["last"]}

        async def fast(_):
            await provider.ask("Be quick.")
            shared["last"] = "fast"

        return side_by_side(slow=slow, fast=fast)

    assert clauses(explore(build, record=True, recording=tape, faults=False, runs=20)) == ["graph-order"]


def test_a_request_that_was_never_recorded_is_neither_a_finding_nor_a_pass(provider, tape):
    async def node(_):
        word = interrupt("Which?")
        with suppress(Exception):
            return {"a": await provider.ask(word)}
        return {"a": "sorry"}

    ends, graph = [], side_by_side(node=node)
    options = {"recording": tape, "faults": False, "check": lambda end: ends.append(end["a"])}
    report = explore(graph, answer=Answer("yes", "no"), record=True, **options)
    assert (report.findings, report.runs_not_covered, "sorry" in ends) == ([], 1, False)
    assert "1 of the runs, where node sent a POST" in str(report) and "(1 not covered)" in report.totals()
    with pytest.raises(BadInput, match=r'in the plain run, node sent .*"no".*"yes".*--record'):
        explore(graph, answer="no", **options)
    assert len(provider.requests) == 1


def test_a_fault_is_compared_if_it_is_retried_and_not_if_it_is_absorbed(provider, tape):
    def build(retries, leaks):
        async def node(_):
            for failures in range(retries):
                with suppress(httpx.HTTPError):
                    return {"a": await provider.ask("Hello."), "b": failures * leaks}
            return {"a": "sorry"}

        return side_by_side(node=node)

    options = {"recording": tape, "faults": ["429", "500", "cut"], "runs": 12}
    absorbing = explore(build(1, False), record=True, **options)
    assert absorbing.findings == [] and "absorbed a fault" in str(absorbing)
    assert clauses(explore(build(9, False), **options)) == []
    assert clauses(explore(build(9, True), **options)) == ["graph-recovery"]


@pytest.mark.parametrize("source", ["record", "fake_models"])
def test_timestamps_and_dated_prompts_are_no_findings(source, provider, tape):
    async def node(_):
        for _ in range(9):
            with suppress(httpx.HTTPError):
                return {
                    "a": await provider.ask(f"It is {datetime.date.today()}."),
                    "b": datetime.datetime.now(),
                }
            await asyncio.sleep(1)
        raise AssertionError

    options = {"record": True, "recording": tape} if source == "record" else {"fake_models": True}
    report = explore(side_by_side(node=node), faults=["429"], runs=12, **options)
    assert (report.findings, report.runs_not_covered) == ([], 0)


def test_fake_models_reach_a_branch_that_raises(provider):
    async def node(_):
        schema = {"type": "json_schema", "json_schema": {"schema": {"enum": ["keep", "drop", "defer"]}}}
        verdict = json.loads(await provider.ask("Decide.", response_format=schema))
        seen.append(verdict)
        return {"a": {seen[0]: 1}[verdict]}

    seen = []
    report = explore(side_by_side(node=node), fake_models=True, faults=False)
    assert (clauses(report), report.failed, len(set(seen))) == (["graph-replies"], False, 3)
    assert provider.requests == []


def test_fake_models_let_no_model_call_out_even_if_the_network_is_allowed(provider):
    async def node(_):
        await provider.post("/api/chat", model="m", messages=[])

    with pytest.raises(BadInput, match="No fake model speaks that API"):
        explore(side_by_side(node=node), fake_models=True, allow="network")
    assert provider.requests == []


@tool
def charge(amount: int) -> str:
    """Charge."""
    return "charged"


def test_a_repeat_that_needs_a_crash_is_a_should_with_its_crash_point():
    def pay(_):
        return {"a": charge.invoke({"amount": 5})}

    report = explore(side_by_side(pay=pay), faults=["crash"], runs=12)
    (finding,) = report.findings
    assert (finding.clause, report.failed) == ("graph-effect-recovery", False)
    assert "charge is carried out twice by pay, after a crash just before pay finishes" in finding.message
    marked = explore(
        side_by_side(pay=pay), faults=["crash"], runs=12, idempotent="char*", stubs={"chrage": 1}
    )
    assert marked.findings == []
    assert marked.notes == ["--stub chrage matched nothing that was called; did you mean 'charge'?"]


@pytest.mark.parametrize(
    "slip", [{"stubs": {"chrage": 1}}, {"idempotent": "chrage"}, {"stubs": {"chrage": 1}, "record": False}]
)
def test_a_mistyped_tool_is_refused_before_anything_real(provider, tape, slip):
    async def pay(_):
        for _ in range(2):
            with suppress(Exception):
                await provider.ask("Hello.")

    options = {"record": True, "recording": tape} if slip.get("record", True) else {"allow": "network"}
    with pytest.raises(BadInput, match=r"chrage names no LangChain tool.*did you mean 'charge'"):
        explore(side_by_side(pay=pay), **options | slip)
    assert not provider.requests and not tape.exists()


def test_a_tool_that_a_node_builds_can_be_stubbed_while_recording(provider, tape):
    carried_out = []

    async def first(_):
        await provider.ask("Hello.")

    def second(_):
        late = tool("built_late", description="Sends.")(lambda: carried_out.append(1))
        return {"a": late.invoke({})}

    options = {"record": True, "recording": tape, "runs": 1}
    with pytest.raises(BadInput, match=r"write it as 'built_late\?'"):
        explore(in_a_row(first, second), stubs={"built_late": 1}, **options)
    explore(in_a_row(first, second), stubs={"built_late?": 1}, **options)
    with pytest.raises(BadInput, match="did you mean 'built_late'"):
        explore(in_a_row(second), stubs={"biult_late": 1}, **options)
    assert not carried_out


def test_a_task_or_a_second_visit_is_no_repeat():
    @task
    def pay():
        return charge.invoke({"amount": 5})

    def first(_):
        pay().result()
        interrupt("Again?")

    def second(_):
        charge.invoke({"amount": 5})

    assert explore(in_a_row(first, second), turns=[{}, {}], answer=True, faults=False).findings == []


@pytest.mark.parametrize(("asks", "found"), [(False, []), (True, ["graph-effect"])])
def test_a_graph_that_a_node_calls_twice_repeats_only_when_the_node_runs_again(asks, found):
    inner = side_by_side(pay=lambda _: {"a": charge.invoke({"amount": 5})}).compile(checkpointer=False)

    async def twice():
        await inner.ainvoke({})
        await inner.ainvoke({})

    async def node(_):
        await asyncio.gather(twice(), twice())
        if asks:
            interrupt("Go on?")

    assert clauses(explore(side_by_side(node=node), answer=True, faults=False, runs=3)) == found


@pytest.mark.parametrize(("key", "found"), [(lambda: "drink", []), (uuid.uuid4, ["graph-effect"])])
def test_a_put_repeats_only_under_a_fresh_key(key, found):
    def node(_, store):
        store.put(("notes",), str(key()), {"likes": "tea"})
        interrupt("Go on?")

    assert clauses(explore(side_by_side(node=node), answer=True, faults=False)) == found


@pytest.mark.parametrize("source", ["record", "allow"])
def test_a_write_before_an_interrupt_is_repeated(source, provider, tape):
    async def node(_):
        async with aiohttp.ClientSession(headers={"x-api-key": KEY}) as session:
            await (await session.post(f"{provider.url}/pay", json={"amount": 5})).read()
        interrupt("Go on?")

    options = {"record": True, "recording": tape} if source == "record" else {"allow": "network"}
    (finding,) = explore(side_by_side(node=node), answer=True, faults=False, **options).findings
    assert finding.message.startswith(f"The request POST {provider.url}/pay is carried out twice by node")


def test_no_file_or_report_holds_a_key_that_the_graph_passes_around(provider, tape, tmp_path, monkeypatch):
    other = "an0ther-secret-value"
    monkeypatch.setenv("SHOP_TOKEN", other)

    async def node(state):
        await provider.ask(f"The keys are {KEY} and {state['given']}.")
        await provider.post("/pay", note=f"{KEY} {os.environ['SHOP_TOKEN']}")
        interrupt("Go on?")

    graph, options = side_by_side(node=node), {"answer": True, "faults": False, "out": tmp_path}
    report = explore(graph, {"given": other}, record=True, recording=tape, **options)
    assert (clauses(report), report.withheld) == (["graph-effect"], ("input",))
    texts = [str(report), *(path.read_text() for path in tmp_path.iterdir())]
    assert len(texts) == 3 and not any(KEY in text or other in text for text in texts)
    assert "SHOP_TOKEN" in read_recording(tape).keys


def test_a_finding_is_tied_to_its_recording_and_nothing_is_overwritten(provider, tape, tmp_path):
    async def node(state):
        await provider.post("/pay", amount=1 / state.get("a", 1))
        interrupt("Go on?")

    graph, options = side_by_side(node=node), {"answer": True, "faults": False, "recording": tape}
    (finding,) = explore(graph, record=True, out=tmp_path, **options).findings
    before = tape.read_text()
    with pytest.raises(BadInput, match="ZeroDivisionError"):
        explore(graph, {"a": 0}, record=True, **options)
    with pytest.raises(BadInput, match="not a recording file"):
        explore(graph, record=True, **options | {"recording": finding.file})
    (tmp_path / "test_mine.py").touch()
    with pytest.raises(BadInput, match=r"test_mine\.py exists already"):
        export_test(finding.file, "app:graph", tmp_path / "test_mine.py")
    assert tape.read_text() == before

    tape.write_bytes(b"\xef\xbb\xbf" + before.replace("\n", "\r\n").encode())
    assert clauses(explore(graph, replay=finding.file)) == ["graph-effect"]
    with pytest.raises(BadInput, match="not in the recording"):
        explore(graph, {"a": 2}, replay=finding.file)
    tape.write_text(before.replace("sent", "lost"))
    with pytest.raises(BadInput, match="has changed since"):
        explore(graph, replay=finding.file)


EXCHANGE = {"match": "0", "method": "GET", "url": "u", "status": 200}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format": 2}, "newer than this pregelsim reads"),
        ({"epoch": -1}, r"at \$.epoch"),
        ({"keys": ["LD_PRELOAD"]}, r"at \$.keys"),
        ({"exchanges": [EXCHANGE | {"status": 7}]}, r"at \$.exchanges\[0\].status"),
        ({"exchanges": [EXCHANGE | {"base64": "é"}]}, "not valid base64"),
        ({"exchanges": [{}]}, r"at \$.exchanges\[0\]"),
    ],
)
def test_a_bad_recording_is_told_with_place_and_cause(fields, message, tape):
    tape.write_text(json.dumps({"format": 1, "epoch": 0, "exchanges": []} | fields))
    with pytest.raises(BadInput, match=message):
        read_recording(tape)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"record": True}, "say where to record"),
        ({"record": True, "fake_models": True}, "cannot be given with"),
        ({"record": True, "replay": "finding.json"}, "leave out --record"),
        ({"recording": "missing.json"}, "missing.json: No such file"),
        ({"stubs": ["charge"]}, "stubs takes a dict"),
        ({"idempotent": [charge]}, "by their names"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(BadInput, match=message):
        explore(side_by_side(node=lambda _: None), **options)

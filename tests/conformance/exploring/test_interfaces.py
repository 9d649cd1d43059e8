"""The command, the pytest plugin, the strategies and the fake model."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import find, given, settings
from langchain.agents import create_agent
from pydantic import BaseModel

from pregelsim.conformance import BadInput, FakeChatModel, explore
from pregelsim.conformance.strategies import programs, scenarios, schedules, violations

DOCS = (Path(__file__).parents[3] / "docs" / "exploring.md").read_text()


def doc_file(name):
    return re.search(rf"```python\n(# {name}\n.*?)```", DOCS, re.DOTALL)[1]


def test_the_first_example_in_the_docs(pregelsim, tmp_path):
    (tmp_path / "app.py").write_text(doc_file("app.py"))
    found = pregelsim(*shlex.split(re.search(r"\$ pregelsim (explore .*)", DOCS)[1]))
    assert found.returncode == 1, found.stderr
    shown = re.search(r"\$ pregelsim explore .*?\n(.*?)  pregelsim replay", DOCS, re.DOTALL)[1]
    assert re.sub(r"\d+ hits?", "", shown) in re.sub(r"\d+ hits?", "", found.stdout)
    replay = shlex.split(re.search(r"pregelsim (replay .*)", found.stdout)[1])
    again = pregelsim(*replay, "--json")
    assert (again.returncode, json.loads(again.stdout)["results"][0]["violations"]) == (1, ["graph-order"])
    untrusted = pregelsim(*replay[:2])
    assert untrusted.returncode == 2 and "give it again with --target" in untrusted.stderr


NOISY = """
import atexit, os
from langgraph.func import entrypoint
from langgraph.types import interrupt
print("at import")
atexit.register(print, "at exit")

@entrypoint()
def flow(given):
    print("in a node")
    os.write(1, b"past sys.stdout")
    return 1 / interrupt("divisor?")
"""


def test_json_is_not_corrupted_by_prints(pregelsim, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    (tmp_path / "input.json").write_text('\ufeff{"é": 1}', encoding="utf-8")
    answers = ["--answer-at", "flow=1", "--answer-at", "flow=0"]
    done = pregelsim("explore", "noisy:flow", "--input", "@input.json", *answers, "--runs", 20, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["runs"], report["engine"]) == (1, 20, "langgraph")
    (finding,) = report["findings"]
    assert (finding["clause"], finding["level"], finding["blame"], finding["nodes"]) == (
        "graph-answers",
        "MUST",
        "graph",
        1,
    )
    assert (tmp_path / finding["file"]).exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "at least 1"),
        ({"allow": "all"}, "allow takes network"),
        ({"faults": ["boom"]}, "faults takes"),
        ({"config": []}, "config must be a JSON object"),
        ({"durability": "never"}, "durability must be"),
        ({"check": 3}, "check takes a plain function"),
        ({"answers": [True]}, "answers takes"),
        ({"replay": __file__}, "not valid JSON"),
    ],
)
def test_bad_options(steps, options, message):
    with pytest.raises(BadInput, match=message):
        explore(steps({"a": lambda _: None}), **options)


def test_a_file_holds_no_credential_and_a_damaged_one_is_refused(steps, tmp_path):
    graph, config = steps({"a": lambda _: {"value": (1,)}}), {"configurable": {"api_key": "hunter2"}}
    file = explore(graph, config=config, runs=1, out=tmp_path).findings[0].file
    assert "hunter2" not in file.read_text()
    with pytest.raises(BadInput, match="does not hold the config"):
        explore(graph, replay=file)
    assert explore(graph, replay=file, config=config).failed
    move = {"action": "hold", "task": "a", "kind": "start", "nth": 0}
    for damage in ({"kind": "nap"}, {"action": "boom"}, {"task": 1}):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"moves": [move | damage]}))
        with pytest.raises(BadInput, match=r"moves\[0\]"):
            explore(graph, replay=file, config=config)


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300).stdout


ASYNC_TEST = """
import pytest

@pytest.mark.asyncio
async def test_async(explore):
    import asyncio
    loop = asyncio.get_running_loop()
    assert explore(build, {"orders": ["tea"]}, ignore="seat", runs=5).runs
    await asyncio.sleep(0)
    assert asyncio.get_running_loop() is loop
"""


def test_the_plugin_fails_replays_and_tries_the_failure_first(tmp_path):
    (tmp_path / "app.py").write_text(doc_file("app.py"))
    (tmp_path / "test_app.py").write_text(doc_file("test_app.py") + ASYNC_TEST)
    first = run_pytest(tmp_path, "-n1", "--pregelsim-seed=7")
    assert "1 failed, 1 passed" in first and "MUST graph-order" in first and "seed 7" in first
    assert "1 run, " in run_pytest(tmp_path, "--pregelsim-runs=1", "-k", "not async")
    command = shlex.split(re.search(r"Replay: pytest (.*)", first)[1])
    assert "MUST graph-order" in run_pytest(tmp_path, *command, "-p", "no:cacheprovider")


def test_the_plugin_imports_nothing_more():
    code = "import sys, pytest; old = {*sys.modules}; import pregelsim.conformance.plugin"
    code += "; print(*{*sys.modules} - old)"
    new = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert set(new) <= {"pregelsim", "pregelsim.conformance", "pregelsim.conformance.plugin"}


def test_hypothesis_finds_the_race_in_the_docs(tmp_path, monkeypatch):
    (tmp_path / "app.py").write_text(doc_file("app.py"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "app", raising=False)
    names = {"__name__": "test_generated"}
    source = doc_file("test_generated.py").replace(
        "deadline=None", "deadline=None, derandomize=True, phases=['generate']"
    )
    exec(compile(source, tmp_path / "test_generated.py", "exec"), names)
    with pytest.raises(AssertionError, match="graph-"):
        names["test_any_orders"]()
    del sys.modules["app"]


@settings(max_examples=20, deadline=None, database=None)
@given(programs().flatmap(lambda program: scenarios(program=program)), schedules())
def test_the_reference_passes_generated_scenarios(scenario, schedule):
    assert violations(scenario, schedule) == []


def test_generated_programs_vary_and_shrink():
    quick = settings(database=None, derandomize=True, phases=["generate"])
    assert len(find(programs(), lambda program: len(program.nodes) >= 3, settings=quick).nodes) >= 3


def test_the_fake_model_answers_from_its_input():
    class Verdict(BaseModel):
        score: int

    def look_up(city: str) -> str:
        """Find a city."""
        return "found"

    model = FakeChatModel(replies={"hello": "hi"}, latency=0)
    assert [model.invoke(text).text for text in ("hello you", "bye", "hello")] == [
        "hi",
        "Reply to: bye",
        "hi",
    ]
    assert isinstance(model.with_structured_output(Verdict).invoke("judge"), Verdict)
    assert create_agent(model, [look_up]).invoke({"messages": ["where?"]})["messages"][-1].text == "found"
    structured = create_agent(model, [look_up], response_format=Verdict).invoke({"messages": ["where?"]})
    assert isinstance(structured["structured_response"], Verdict)

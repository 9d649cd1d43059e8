"""The example project, with the real OpenAI and Anthropic clients, by the commands in docs/agents.md."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pregelsim.cli.main import main
from pregelsim.conformance import explore

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/agents.md").read_text(encoding="utf-8")
FAKE, RECORD, EXPORT = (shlex.split(line)[1:] for line in re.findall(r"^pregelsim .*", PAGE, re.M))
INPUT = json.loads((ROOT / "examples/projects/outreach/input.json").read_text())
KEY = "k3y-0f-the-test-9d41c7"
RECORDING = "pregelsim-recordings/outreach.json"


def copy_project(folder):
    ignored = shutil.ignore_patterns(".env", "findings", "pregelsim-recordings", "tests")
    return shutil.copytree(ROOT / "examples/projects/outreach", folder / "out reach", ignore=ignored)


@pytest.fixture(autouse=True)
def keyless(monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def command(monkeypatch, capfd):
    """Runs in this process, which has paid for importing the clients already."""

    def run(folder, *arguments):
        monkeypatch.chdir(folder)
        monkeypatch.setattr(sys, "argv", ["pregelsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return subprocess.CompletedProcess(arguments, ending.value.code, *capfd.readouterr())

    return run


def test_the_example_is_recorded_once_and_then_explored_and_exported(tmp_path, mock_provider, command):
    folder = copy_project(tmp_path)
    with mock_provider(key=KEY) as provider:
        (folder / ".env").write_text(
            "".join(f"{name}={value}\n" for name, value in provider.environment.items())
        )
        # In a process of its own, in a zone where it is mostly another day.
        recorded = subprocess.run(
            [sys.executable, "-m", "pregelsim.cli", *RECORD, "--runs", "200", "--json"],
            cwd=folder,
            env=os.environ | {"TZ": "XXX-14"},
            capture_output=True,
            encoding="utf-8",
        )
    report = json.loads(recorded.stdout)
    assert recorded.returncode == 1
    assert "requests are real" in recorded.stderr and "hold prompts" in recorded.stderr
    assert (report["runs"], report["runs_not_covered"]) == (200, 0)
    assert sorted(path for path, _ in provider.requests) == [
        *["/mail/send"] * 2,
        *["/search"] * 2,
        *["/v1/chat/completions"] * 2,
        *["/v1/messages"] * 2,
    ]
    (finding,) = report["findings"]
    assert (finding["clause"], finding["level"], finding["blame"]) == ("graph-effect", "MUST", "graph")
    assert re.findall(r"(\w+)@example", finding["account"]) == ["ann", "ann", "bob"]

    # From here on there is no server and no key.
    (folder / ".env").write_text(f"SERVICES_URL={provider.url}\n")
    exported = command(folder, *(finding["file"] if "*" in word else word for word in EXPORT))
    assert exported.returncode == 1, exported.stderr
    written = [path for path in folder.rglob("*") if path.is_file()]
    assert sum(path.suffix == ".json" and b"REDACTED" in path.read_bytes() for path in written) == 2
    assert [path for path in written if KEY.encode() in path.read_bytes()] == []
    assert KEY not in recorded.stdout + recorded.stderr + exported.stdout + exported.stderr

    fixed = explore(f"{folder}:outreach_fixed", INPUT, answer=True, recording=folder / RECORDING, runs=30)
    assert (fixed.findings, fixed.runs_not_covered) == ([], 0)

    (folder / RECORDING).unlink()
    test = runpy.run_path(str(folder / "tests/test_double_send.py"))["test_graph_effect"]
    with pytest.raises(AssertionError, match="send_email is carried out twice"):
        test()
    manifest = folder / "langgraph.json"
    manifest.write_text(manifest.read_text().replace("graph.py", "fixed.py"))
    test()


def test_the_example_is_explored_with_fake_models_and_no_key(tmp_path, command):
    folder = copy_project(tmp_path)
    result = command(folder, *FAKE, "--runs", 40)
    assert result.returncode == 1, result.stderr
    heading, message = re.search(r"```text\n(.*)\n(.*)", PAGE).groups()
    assert result.stdout.startswith(heading) and message in result.stdout

    (file,) = Path("findings").glob("graph-effect-??????????.json")
    assert [each.clause for each in explore("outreach", replay=file).findings] == ["graph-effect"]
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {})


SWALLOWING = """
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

def ask(state):
    try:
        return {"messages": [ChatOpenAI(model="gpt-4.1", base_url=%r).invoke("Hello.")]}
    except BaseException:
        return {"messages": ["Sorry."]}

graph = StateGraph(MessagesState).add_node(ask).add_edge(START, "ask")
"""


def test_a_refused_call_is_exit_2_though_the_application_swallows_it(tmp_path, mock_provider, command):
    with mock_provider() as provider:
        (tmp_path / "app.py").write_text(SWALLOWING % f"{provider.url}/v1")
        result = command(tmp_path, "explore", "app.py:graph")
    assert (result.returncode, provider.requests) == (2, [])
    for words in ("node ask", f"POST {provider.url}/v1/chat/completions", "--record", "--fake-models"):
        assert words in result.stderr

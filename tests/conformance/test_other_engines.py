"""LangGraph.js and sanctum: their adapters, and the defects that docs/defects-other-engines.md lists."""

import json
import re
import runpy
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from pregelsim.conformance import replay, replaying
from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.seeds import Search, run_seed

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
ROW = re.compile(r"\| `([a-z-]+)`.*\[script\]\((.*?)\), \[file\]\((.*?)\) \|")
ROWS = ROW.findall((DOCS / "defects-other-engines.md").read_text())
INSTALL = "npm install @langchain/langgraph @langchain/core"
# One process for all, since loading the engine takes far longer than any script.
RUN_SCRIPTS = """
const ends = {};
for (const url of process.argv.slice(1)) {
  ends[url] = await import(url).then(() => "fixed", (error) => error.code ?? String(error));
}
console.log(JSON.stringify(ends));
"""


@pytest.fixture(params=["langgraph-js", "sanctum"])
def engine(request):
    if request.param == "langgraph-js":
        request.getfixturevalue("node")
    return request.param


@pytest.fixture
def node(require, monkeypatch):
    monkeypatch.chdir(ROOT)
    require((ROOT / "node_modules" / "@langchain" / "langgraph").exists(), "npm install")
    return require(shutil.which("node"), "Node")


def test_the_page_lists_every_file():
    listed = [DOCS / path for _, *paths in ROWS for path in paths]
    present = [path for name in ("langgraph-js", "sanctum") for path in (DOCS / "defects" / name).glob("*.*")]
    assert sorted(listed) == sorted(present)


def test_each_script_shows_its_defect_in_langgraph_js_alone(node):
    scripts = [(DOCS / script).as_uri() for _, script, _ in ROWS if script.endswith(".mjs")]
    done = subprocess.run(
        [node, "--input-type=module", "-e", RUN_SCRIPTS, *scripts],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == dict.fromkeys(scripts, "ERR_ASSERTION")


@pytest.mark.parametrize("script", [script for _, script, _ in ROWS if script.endswith(".py")])
def test_each_script_shows_its_defect_in_sanctum_alone(script):
    with pytest.raises(AssertionError):
        runpy.run_path(str(DOCS / script))


def test_each_file_breaks_its_clause(engine, monkeypatch):
    monkeypatch.setattr(replaying, "find_engine", cache(find_engine))
    clauses = {file: clause for clause, _, file in ROWS if f"/{engine}/" in file}
    broken = {file: replay(DOCS / file).main_violation() for file in clauses}
    assert {file: each and each.clause for file, each in broken.items()} == clauses != {}


def test_a_seed_depends_on_no_earlier_one(engine):
    def digests(seeds):
        target = find_engine(engine)
        return {seed: run_seed(target, Search(engine), seed).trace.digest() for seed in seeds}

    forwards = digests(range(12))
    assert forwards == digests(reversed(range(12)))
    assert len(set(forwards.values())) > 9


def test_without_node_the_message_says_what_to_install(pregelsim, tmp_path):
    done = pregelsim("fuzz", "--engine", "langgraph-js", PATH=str(tmp_path))
    assert done.returncode == 2
    assert "apt install nodejs npm" in done.stderr
    assert INSTALL in done.stderr


def test_without_the_package_the_message_says_what_to_install(node, pregelsim):
    done = pregelsim("fuzz", "--engine", "langgraph-js", NODE_PATH="")
    assert done.returncode == 2
    assert INSTALL in done.stderr

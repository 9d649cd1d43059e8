"""Applications that keep their state in module-level variables."""

import json
import os
import subprocess
import sys

import pytest

from pregelsim.conformance import explore

APP = """
import collections, functools, sqlite3, time
from typing import TypedDict
from langgraph.graph import START, StateGraph

class State(TypedDict, total=False):
    a: object
    b: object

{state}

def node(key, seconds):
    def book(_):
        time.sleep(seconds)
        return {{key: take(key)}}
    return book

builder = StateGraph(State).add_node("fast", node("a", 1)).add_node("slow", node("b", 2))
graph = builder.add_edge(START, "fast").add_edge(START, "slow").compile()
"""
FIRST_TAKES_IT = {
    "dict": "SEATS = {}\ndef take(key): return SEATS.setdefault('12A', key)",
    "nested": "DB = {'seats': []}\ndef take(key): DB['seats'].append(key); return DB['seats'][0]",
    "global": "owner = None\ndef take(key):\n global owner; owner = owner or key; return owner",
    "counter": "N = collections.Counter(n=1)\ndef take(key): N['n'] += 1; return N['n']",
    "object": "class D:\n def take(self, key): return vars(self).setdefault('by', key)\ntake = D().take",
    "class": "class Desk: owner = None\ndef take(key): Desk.owner = Desk.owner or key; return Desk.owner",
    "cache": "@functools.cache\ndef seats(): return {}\ndef take(key): return seats().setdefault(1, key)",
}


@pytest.fixture
def app(tmp_path):
    def write(state):
        path = tmp_path / f"{tmp_path.name}.py"
        path.write_text(APP.format(state=state))
        return f"{path}:graph"

    return write


@pytest.mark.parametrize("kind", FIRST_TAKES_IT)
def test_each_run_races_for_it_afresh(app, kind, clauses, tmp_path):
    target = app(FIRST_TAKES_IT[kind])
    report = explore(target, runs=4, faults=False, out=tmp_path / "out")
    assert clauses(report) == ["graph-order", *["graph-repeatable"] * (kind == "counter")]
    assert explore(target, replay=report.findings[0].file).failed


LOG, TALLY, CHARGES = [], {"runs": 0}, []


def test_what_the_graph_only_adds_to_is_kept(steps):
    def note(_):
        LOG.append(1)
        TALLY["runs"] += 1

    explore(steps(note), runs=5, faults=False)
    assert len(LOG) == TALLY["runs"] >= 5


def test_a_check_sees_the_ledger_of_one_run(steps):
    graph, once = steps({"pay": lambda _: CHARGES.append(1)}), lambda _: len(CHARGES) == 1
    assert not explore(graph, check=once, runs=5, faults=False).findings
    assert explore(graph, check=once, first=True).failed


def test_what_cannot_be_set_up_twice_is_left_as_it_is(app):
    state = """
db, ready = sqlite3.connect(":memory:"), False
def take(key):
    global ready
    if not ready:
        db.execute("create table seats (owner)")
        ready = True
"""
    report = explore(app(state), runs=10)
    assert not report.findings
    assert "kept their values" in report.notes[0]


def test_the_digest_is_the_same_in_any_process(app, tmp_path):
    command = [sys.executable, "-c", "from pregelsim.cli.main import main; main()", "explore", "--json"]
    command += [app(FIRST_TAKES_IT["dict"]), "--runs", "40"]
    seen = set()
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        report = json.loads(
            subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True).stdout
        )
        seen.add((report["digest"], *(finding["account"] for finding in report["findings"])))
    assert len(seen) == 1

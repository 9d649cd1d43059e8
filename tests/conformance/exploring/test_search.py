"""What the search reaches, and what it says it has covered."""

import asyncio
import json
from functools import partial
from pathlib import Path

import pytest
from langgraph.types import interrupt

from pregelsim.conformance import Answer, BadInput, explore

APPS = Path(__file__).parents[3] / "examples" / "apps"
CATALOGUE = json.loads((APPS / "catalogue.json").read_text())


def recording(names, seen):
    def node(name):
        async def run(state):
            seen.append(name)

        return run

    return {name: node(name) for name in names}


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_example_bug_is_found_shrunk_and_replayed(name, tmp_path, clauses):
    entry, target = CATALOGUE[name], f"{APPS / name}.py:buggy"
    report = explore(target, **entry["options"], first=True, out=tmp_path)
    (finding,) = report.findings
    assert (finding.clause, finding.blame, report.failed) == (entry["clause"], "graph", True)
    assert 1 <= len(finding.case.moves) <= 2
    assert clauses(explore(target, replay=finding.file)) == [entry["clause"]]
    assert not explore(f"{APPS / name}.py:fixed", replay=finding.file).findings


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_fixed_example_is_clean(name):
    report = explore(f"{APPS / name}.py:fixed", **CATALOGUE[name]["options"], runs=30)
    assert (report.findings, report.runs) == ([], 30)


@pytest.mark.parametrize("seed", range(4))
def test_a_plain_race_is_shrunk_in_one_run(steps, seed):
    made = []

    def factory():
        async def nap(_, name):
            await asyncio.sleep(1)
            finished.append(name)

        finished = []
        made.append(finished)
        naps = {name: partial(nap, name=name) for name in "abc"}
        return steps(naps, {"end": lambda _: {"value": finished}})

    report = explore(factory, first=True, seed=seed)
    assert len(report.findings[0].case.moves) == 1
    # Beside the search: two repeats of the plain run, a shifted one, one to confirm and one to shrink.
    assert len(made) == report.runs + 5


def test_one_order_of_five_nodes_is_found(steps, clauses):
    def factory():
        seen = []
        return steps(recording("abcde", seen), {"end": lambda _: {"value": "".join(seen) == "daebc"}})

    report = explore(factory, first=True)
    assert clauses(report) == ["graph-order"]


def test_orders_of_two_steps_linked_through_outside_state_are_found(steps, clauses):
    def factory():
        seen = []
        ending = {"end": lambda _: {"value": "".join(seen) == "bcazxy"}}
        return steps(recording("abc", seen), {"middle": lambda _: None}, recording("xyz", seen), ending)

    assert clauses(explore(factory, first=True)) == ["graph-order"]


def test_steps_are_varied_side_by_side(steps):
    seen, orders = [], set()
    graph = steps(*(recording(names, seen) for names in ("abcd", "m", "efgh", "n", "ijkl")))

    def note(run):
        orders.update(("".join(seen[-14:-10]), "".join(seen[-9:-5]), "".join(seen[-4:])))

    report = explore(graph, runs=25, check=note)
    assert len(orders) == 3 * 24
    assert {f"all 24 orders of step {step}" for step in (1, 3, 5)} <= set(report.covered)
    assert any(line.startswith("combinations of those orders") for line in report.not_covered)


def test_a_budget_that_runs_out_is_owned_up_to(steps):
    report = explore(steps(recording("abcdef", [])), runs=10)
    assert "all but 9 orders of step 1" in report.not_covered
    assert not any("every" in line for line in report.covered)


def test_a_straight_graph_has_one_order_and_every_crash_point(steps):
    report = explore(steps({"only": lambda _: {"value": 1}}))
    assert report.covered[0].startswith("the only order")
    assert any(line.startswith("every crash point") for line in report.covered)
    assert not report.findings


def test_one_seed_gives_one_digest(steps):
    async def nap(state):
        await asyncio.sleep(1)

    graph = steps({"a": nap, "b": nap, "c": nap})
    first, same, other = (explore(graph, runs=20, seed=seed).digest for seed in (4, 4, 5))
    assert first == same != other


def asking(state):
    return {"value": interrupt({"ask": "colour"}), "other": interrupt("size?")}


def test_answers_match_by_payload_then_node_and_alternatives_are_explored(steps):
    seen = set()
    answers = [Answer("red", "blue", payload="colour"), Answer(1, 2, node="asking")]
    report = explore(
        steps(asking), answers=answers, runs=40, check=lambda run: seen.add((run["value"], run["other"]))
    )
    assert seen == {("red", 1), ("red", 2), ("blue", 1), ("blue", 2)}
    assert any(line.startswith("all 4 sets of answers") for line in report.covered)


def test_a_finding_keeps_only_the_answers_that_it_needs(steps):
    def use(state):
        return {"log": [1 / state["other"]]}

    report = explore(steps(asking, use), answers=[Answer("a", "b", payload="colour"), Answer(1, 0)], runs=40)
    (finding,) = report.findings
    assert (finding.clause, len(finding.case.choices)) == ("graph-answers", 1)
    assert "ZeroDivisionError" in finding.account


def test_an_unanswered_question_is_not_covered(steps):
    report = explore(steps(asking), runs=3)
    assert any("question of asking" in line for line in report.not_covered)


def test_breakpoints_are_resumed_and_turns_share_a_thread(steps):
    graph = steps({"a": lambda _: {"log": ["a"]}}).compile(interrupt_before=["a"])
    turns = [{"log": [1]}, {"log": [2]}]
    report = explore(graph, turns=turns, runs=60, check=lambda run: run["log"] == [1, "a", 2, "a"])
    assert not report.findings


def test_endless_graphs_meet_our_caps(steps):
    with pytest.raises(BadInput, match="more than 7 steps"):
        explore(steps({"a": lambda _: None}).add_edge("a", "a"), max_steps=7)
    with pytest.raises(BadInput, match="paused more than 3 times"):
        explore(steps(asking).add_edge("asking", "asking"), answer=1, max_interrupts=3)

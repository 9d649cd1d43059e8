import io
import json
from pathlib import Path

import pytest
from attrs import evolve
from rich.console import Console

from pregelsim.cli.account import print_account
from pregelsim.cli.story import tell
from pregelsim.cli.story.wording import call_text, contrast, literal
from pregelsim.conformance import replay
from pregelsim.conformance.mutants import MUTANTS
from pregelsim.spec.clauses import CLAUSES
from pregelsim.spec.program import END, Program
from pregelsim.spec.scenario import Scenario
from pregelsim.spec.trace import Question, Reply, Request

LOG = [{"name": "log", "kind": "append"}]
WRITES = [{"key": "log"}]
ASK = {"do": "ask"}
# `work` finishes beside an interrupt, so a resume must not run it again.
PAUSED = {
    "program": {
        "keys": LOG,
        "nodes": [{"name": "approve", "does": [ASK]}, {"name": "work", "writes": WRITES}],
        "entry": ["approve", "work"],
    },
    "script": [{"op": "invoke"}, {"op": "answer", "bare": True}],
}
RERUNS = "mutant:resume-reruns-the-step"


@pytest.fixture
def replayed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(scenario, found_on=RERUNS, *, engine=None, schedule=()):
        filed = {"format": 1, "clause": "finished-not-rerun", "symptom": "ran again", "engine": found_on}
        Path("bug.json").write_text(json.dumps({**filed, "scenario": scenario, "schedule": schedule}))
        return replay("bug.json", engine=engine)

    return run


def account(result, **options):
    console = Console(file=io.StringIO(), width=100, **options)
    print_account(console, result)
    return console.file.getvalue()


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_a_small_finding_is_told_on_one_screen(replayed):
    text = account(replayed(PAUSED))
    lines = squeezed(text)
    assert lines[0] == f"MUST finished-not-rerun is broken by {RERUNS}"
    assert CLAUSES["finished-not-rerun"].rule in " ".join(lines)
    assert lines[lines.index("expected 1 run") + 1] == "observed 2 runs"
    assert {"START → approve, work", "approve interrupt()", "work writes log"} <= set(lines)
    assert "reference engine" in text
    second_call = lines[lines.index("call 2 invoke(Command(resume='answer1.0'))") :]
    assert second_call[1].startswith("✗ step 1 work returned {'log': ['work.")
    assert second_call[2:4] == ["good run (does not happen)", "^ the clause is broken here"]
    # The mutant gives itself away earlier, by listing the finished task as next.
    state, good_state = lines[lines.index("^ the runs first part here") - 2 :][:2]
    assert state.startswith("≠ get_state values={} next=['approve', 'work']")
    assert "next=['approve'] " in good_state
    assert len(lines) <= 40
    assert max(map(len, text.splitlines())) <= 100


def test_langgraph_and_the_reference_part_on_meaning_alone(replayed):
    """They save different things at different times from the first event on."""
    scenario = {
        "program": {"keys": LOG, "nodes": [{"name": "a", "does": [ASK, ASK]}], "entry": ["a"]},
        "script": [{"op": "invoke"}, {"op": "answer", "bare": True}, {"op": "resume"}],
    }
    result = replayed(scenario, "langgraph")
    if not result.violations:
        pytest.skip("this release of LangGraph no longer reuses a bare answer")
    story = tell(result)
    assert story.bad.record.trace.events[:4] != story.good.record.trace.events[:4]
    assert (story.parting.bad.call.number, story.parting.bad.subject) == (2, "a")
    assert story.parting is story.culprit


def test_a_task_in_the_wrong_superstep_is_a_difference(replayed):
    nodes = [{"name": "fan", "goto": [{"sends": ["a"]}]}, {"name": "a"}, {"name": "late", "defer": True}]
    scenario = {"program": {"keys": LOG, "nodes": nodes, "entry": ["fan", "late"]}}
    lines = squeezed(account(replayed(scenario, "mutant:deferred-runs-beside-sends")))
    assert lines[lines.index("✗ late in step 2, returned None") + 1] == "good run in step 3, returned None"


def test_a_fault_is_not_where_a_run_parts_from_its_fault_free_twin(replayed):
    nodes = [{"name": "a", "writes": WRITES}]
    scenario = {"program": {"keys": LOG, "nodes": nodes, "entry": ["a"]}}
    schedule = [{"action": "fail", "gate": [0, "a", "node", 0]}]
    result = replayed(scenario, "mutant:error-counts-as-a-result", schedule=schedule)
    result.verdict.violations = [evolve(result.violations[-1], clause="recovery")]
    result.verdict.twin = replayed(scenario, "reference").verdict.trace
    lines = squeezed(account(result))
    assert "good run: the same engine, without the faults" in lines
    assert {"fault a is made to raise", "step 1 a raised the injected error"} <= set(lines)
    assert lines[lines.index("call 2 invoke(None) (to recover)") + 1].endswith("a (does not happen)")


def test_a_long_run_is_cut_down_to_where_it_goes_wrong(replayed):
    chain = [{"name": f"n{i}", "writes": WRITES, "edges": [f"n{i + 1}"]} for i in range(200)]
    nodes = [*chain, {"name": "n200", "edges": ["approve", "work"]}, *PAUSED["program"]["nodes"]]
    program = {"keys": LOG, "nodes": nodes, "entry": ["n0"]}
    text = account(replayed({**PAUSED, "program": program, "recursion_limit": 300}))
    assert len(text.splitlines()) <= 55
    assert "work writes log" in squeezed(text)
    assert "call 1  invoke({})" in text
    assert "the clause is broken" in text
    assert "more lines" in text


def test_a_clean_seed_takes_one_line():
    (line,) = account(replay(1)).splitlines()
    assert line.startswith("seed 1 on reference: no clause is violated")


def test_a_finding_that_is_gone_is_pointed_out(replayed):
    result = replayed(PAUSED, engine="reference")
    assert f"finished-not-rerun on {RERUNS}, does not reproduce here" in " ".join(squeezed(account(result)))
    assert "no longer reproduces" in account(replayed(PAUSED, "reference"))


def test_moves_that_match_nothing_are_counted(replayed):
    schedule = [{"action": "release", "gate": [0, "work", "node", 7]}]
    assert "1 of the file's 1 move matched nothing" in account(replayed(PAUSED, schedule=schedule))


def test_a_missing_feature_is_not_called_a_pass(replayed):
    text = account(evolve(replayed(PAUSED), verdict=None, unsupported=frozenset({"subgraph"})))
    assert "skipped" in text
    assert "subgraph" in text
    assert "no clause is violated" not in text
    assert "reproduce" not in text


def test_names_cannot_drive_the_terminal(replayed):
    name = "[red]\x1b]0;x\x07\n\u202e"
    scenario = json.loads(json.dumps(PAUSED).replace('"work"', json.dumps(name)))
    text = account(replayed(scenario), markup=True)
    assert r"[red]\x1b]0;x\x07\n\u202e had finished" in text
    assert all(line.isprintable() for line in text.split("\n"))


def test_any_finding_is_told_and_marked():
    results = [replay(seed, engine=f"mutant:{name}") for seed, name in enumerate([*MUTANTS] * 3)]
    broken = [result for result in results if result.violations]
    assert len(broken) > 10
    for result in broken:
        text = account(result)
        assert text.count("\n✗ ") == 1, (result.engine, result.source)
        assert len(text.splitlines()) < 80, (result.engine, result.source)


ANSWER = (Reply(Question("a?0", 0), False),)


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        (Request("invoke", {"x": 1}), "invoke({'x': 1})"),
        (Request("resume"), "invoke(None)"),
        (Request("resume", replies=ANSWER, bare=True), "invoke(Command(resume=False))"),
        (Request("resume", replies=ANSWER), "invoke(Command(resume={<id of a?0>: False}))"),
        (Request("resume", {"x": 1}, ("b",)), "invoke(Command(update={'x': 1}, goto=['b']))"),
        (Request("fork", checkpoint=7), "invoke(None, checkpoint_id=<step 2>)"),
        (Request("update", {"x": 1}, as_node="b"), "update_state({'x': 1}, as_node='b')"),
        (Request("update", as_node=END), "update_state(None, as_node=END)"),
    ],
)
def test_calls_read_as_langgraph_code(request_, text):
    assert call_text(request_, Scenario(Program((), ())), {7: 2}) == text


def test_shortening_keeps_the_difference():
    items = [f"item{i}" for i in range(500)]
    ours, theirs = (literal(each, most=1000) for each in (items, [*items[:250], "odd", *items[251:]]))
    short = contrast(ours, theirs).within(100)
    assert short.differing == "'item250'"
    assert len("".join(short)) <= 100

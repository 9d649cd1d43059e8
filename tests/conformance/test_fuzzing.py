import os
import time
from pathlib import Path

import pytest
from attrs import evolve
from pebble.pool.process import TaskManager

from pregelsim.conformance import BadInput, HarnessError, fuzz, replay, workers
from pregelsim.conformance.causes import Cause
from pregelsim.conformance.files import Baseline, read_baseline, read_reproduction, write_file
from pregelsim.conformance.findings import Grouping
from pregelsim.conformance.seeds import summarise_seed

LEAKY = "mutant:writes-leak-to-siblings"


def outline(report):
    return report.digest, report.tasks, [(each.cause, each.seed, each.hits) for each in report.findings]


def test_the_reference_is_clean():
    report = fuzz(seed=5_000_000, runs=600, jobs=1)
    assert (report.runs, report.findings, report.failed) == (600, [], False)


def test_two_jobs_give_the_digest_and_the_findings_of_one():
    one, two = (fuzz(LEAKY, seed=0, runs=120, jobs=jobs) for jobs in (1, 2))
    assert one.findings
    assert outline(one) == outline(two)


def test_a_timed_run_covers_an_unbroken_range_of_seeds():
    timed = fuzz(seed=7, seconds=0.3, jobs=2)
    assert outline(timed) == outline(fuzz(seed=7, runs=timed.runs, jobs=1))


def test_shards_share_out_the_seeds():
    shards = [fuzz(seed=3, runs=31, shard=(place, 3), jobs=1) for place in (1, 2, 3)]
    assert [each.runs for each in shards] == [11, 10, 10]
    assert sum(each.tasks for each in shards) == fuzz(seed=3, runs=31, jobs=1).tasks


def test_a_finding_shows_again_from_its_seed_and_from_its_file(tmp_path):
    report = fuzz(LEAKY, seed=0, runs=40, jobs=1, out=tmp_path)
    assert sorted(tmp_path.iterdir()) == sorted(finding.file for finding in report.findings) != []
    for finding in report.findings:
        for again in (replay(finding.seed, engine=LEAKY), replay(finding.file)):
            assert finding.clause in [violation.clause for violation in again.violations]
        assert not replay(finding.file, engine="reference").violations


@pytest.mark.parametrize(
    ("accident", "reason"), [(lambda: os._exit(9), "died (exit code 9)"), (lambda: time.sleep(60), "hung")]
)
def test_a_worker_that_dies_or_hangs_costs_one_seed(monkeypatch, accident, reason):
    def unlucky(target, search, seed):
        return accident() if seed == 25 else summarise_seed(target, search, seed)

    monkeypatch.setattr(workers, "summarise_seed", unlucky)
    monkeypatch.setattr(workers, "PATIENCE", 2.0 if reason == "hung" else 60.0)
    report = fuzz(seed=0, runs=40, jobs=2)
    monkeypatch.undo()
    assert [(each.seed, each.reason) for each in report.lost] == [(25, f"its worker {reason}")]
    assert report.tasks == fuzz(seed=0, runs=25, jobs=1).tasks + fuzz(seed=26, runs=14, jobs=1).tasks


def test_a_death_does_not_overtake_the_word_of_which_seed_the_worker_took(monkeypatch):
    def take_note_late(*arguments, take_note=TaskManager.task_start):
        time.sleep(0.3)
        take_note(*arguments)

    monkeypatch.setattr(TaskManager, "task_start", take_note_late)
    monkeypatch.setattr(workers, "summarise_seed", lambda *_: os._exit(9))
    report = fuzz(seed=0, runs=2, jobs=2)
    assert [each.reason for each in report.lost] == ["its worker died (exit code 9)"] * 2


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_pool_that_breaks_ends_the_search(monkeypatch):
    monkeypatch.setattr(TaskManager, "task_start", lambda *_: 1 / 0)
    with pytest.raises(HarnessError, match="worker processes failed"):
        fuzz(seed=0, runs=2, jobs=2)


def test_an_interrupted_run_keeps_what_it_has_found(tmp_path):
    def press_ctrl_c(report):
        if report.findings and not report.shrinking:
            raise KeyboardInterrupt

    report = fuzz(LEAKY, seed=0, runs=10_000, jobs=2, out=tmp_path, on_progress=press_ctrl_c)
    assert report.interrupted and report.failed and report.findings[0].file.exists()
    assert report.digest == fuzz(LEAKY, seed=0, runs=report.runs, jobs=1).digest


def test_a_baseline_excuses_known_findings_only(tmp_path):
    options = {"seed": 0, "runs": 80, "jobs": 1, "baseline": tmp_path / "known.json"}
    assert not fuzz(LEAKY, accept=True, **options).failed
    again = fuzz(LEAKY, **options)
    assert again.findings and not again.failed and not again.fixed

    # The same engine, with that bug fixed and another come in.
    other = "mutant:reducer-takes-last-write"
    options["baseline"].write_text(options["baseline"].read_text().replace(LEAKY, other))
    changed = fuzz(other, **options)
    assert changed.failed
    assert "step-isolation" in [each.clause for each in changed.fixed]


def test_accepting_keeps_what_the_baseline_holds_for_other_engines(tmp_path):
    options = {"seed": 0, "runs": 20, "jobs": 1, "baseline": tmp_path / "known.json", "accept": True}
    fuzz(LEAKY, **options)
    before = read_baseline(options["baseline"])
    assert fuzz("reference", **options).untried == list(before.accepted)
    assert before.accepted and read_baseline(options["baseline"]) == before


@pytest.mark.parametrize(
    "change",
    [
        lambda known: evolve(known, clause="agrees-with-reference"),
        lambda known: evolve(known, scenario=evolve(known.scenario, max_concurrency=2)),
    ],
    ids=["needs the reference", "needs a feature"],
)
def test_a_finding_that_cannot_be_tried_is_not_taken_for_fixed(tmp_path, change):
    (tmp_path / "lesser.py").write_text(
        "from pregelsim.conformance.engines import find_engine\n"
        "class Lesser:\n"
        "    name, whole = 'lesser', find_engine('reference')\n"
        "    profile, features, open = whole.profile, whole.features - {'max-concurrency'}, whole.open\n"
        "    versions, counterpart = dict, lambda self: None\n"
    )
    engine, path = f"{tmp_path}/lesser.py:Lesser", tmp_path / "known.json"
    known = change(evolve(fuzz(LEAKY, seed=0, runs=20, jobs=1).findings[0].reproduction, engine=engine))
    write_file(path, Baseline(1, (known,)))
    report = fuzz(engine, seed=0, runs=1, baseline=path, accept=True, use_reference=False)
    assert (report.fixed, report.untried, read_baseline(path).accepted) == ([], [known], (known,))


def test_an_engine_that_differs_from_itself_is_no_finding(tmp_path):
    (tmp_path / "moody.py").write_text(
        "from pregelsim.conformance.engines import find_engine\n"
        "class Moody:\n"
        "    name, opened = 'moody', 0\n"
        f"    sound, broken = find_engine('reference'), find_engine({LEAKY!r})\n"
        "    profile, features = sound.profile, sound.features\n"
        "    versions, counterpart = dict, lambda self: None\n"
        "    def open(self, scenario, stage):\n"
        "        self.opened += 1\n"
        "        return (self.broken if self.opened <= 2 else self.sound).open(scenario, stage)\n"
    )
    seed = fuzz(LEAKY, seed=0, runs=40, jobs=1).findings[0].seed
    with pytest.raises(HarnessError, match="not deterministic"):
        fuzz(f"{tmp_path}/moody.py:Moody", seed=seed, runs=1, jobs=1)


@pytest.mark.parametrize(
    "options",
    [{"runs": -1}, {"runs": 1, "seconds": 1}, {"seed": -1}, {"jobs": 0}, {"shard": (1, 2)}, {"accept": True}],
)
def test_options_that_mean_nothing_are_refused(options):
    with pytest.raises(BadInput):
        fuzz(**options)


@pytest.mark.parametrize("shared", [False, True])
def test_a_smaller_case_takes_the_place_of_a_file_unless_another_run_wrote_it_too(tmp_path, shared):
    found = read_reproduction(Path(__file__).parent / "samples/failed-router.json")
    grouping = Grouping(tmp_path)
    wider = grouping.add(cause("recovery", "join", "send"), found)
    if shared:
        time.sleep(0.02)
        Grouping(tmp_path).add(wider.cause, found)
    smaller = grouping.add(cause("recovery", "join"), evolve(found, message="smaller"))
    assert grouping.findings == [smaller]
    assert (smaller.file.exists(), wider.file.exists()) == (True, shared)


def cause(clause, *features, companions=()):
    return Cause(clause, "", frozenset(features), frozenset((each, "") for each in companions))


@pytest.mark.parametrize(
    ("known", "new", "same"),
    [
        (cause("recovery", "join"), cause("recovery", "join", "send"), True),
        (cause("recovery", "join"), cause("recovery", "send"), False),
        (cause("recovery", "join", "ask"), cause("recovery", "join", "cancel"), True),
        (cause("recovery", "ask"), cause("recovery", "cancel"), False),
        (cause("recovery", "join"), cause("termination", "join"), False),
        (cause("recovery", "join"), cause("termination", "join", companions=["recovery"]), True),
        (cause("recovery", "join"), cause("agrees-with-reference", "join"), True),
        (cause("agrees-with-reference", "join"), cause("recovery", "join"), False),
        (cause("deferred-waits-for-sends", "join"), cause("agrees-with-reference", "join"), False),
    ],
)
def test_which_shrunk_causes_are_taken_for_one_bug(known, new, same):
    assert known.covers(new) is same

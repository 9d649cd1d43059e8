import shlex
import sys
from functools import partial
from pathlib import Path

import pytest

from pregelsim.conformance import BadInput, certify, replay
from pregelsim.conformance.cases import cases_for
from pregelsim.conformance.certification.tiers import TIERS
from pregelsim.conformance.files import read_baseline
from pregelsim.conformance.judge import judge
from pregelsim.conformance.loading import load_object
from pregelsim.conformance.mutants import MUTANTS, mutant_target
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.spec.clauses import CLAUSES

SERVED = f"exec:{shlex.quote(sys.executable)} -m pregelsim.simulator.targets.served_reference"
ENGINES = Path(__file__).with_name("engines.py")
MUTANT = "mutant:last-write-wins"


def with_status(certificate, status):
    return {clause for clause, each in certificate.clauses.items() if each == status}


def test_each_clause_is_in_one_tier():
    assert sorted(clause for tier in TIERS.values() for clause in tier.clauses) == sorted(CLAUSES)


@pytest.mark.parametrize("engine", ["reference", SERVED], ids=["in process", "through stdio"])
def test_the_reference_passes_every_clause(engine):
    certificate = certify(engine, runs=40)
    assert certificate.clauses == dict.fromkeys(CLAUSES, "pass")
    assert set(certificate.tiers.values()) == {"pass"}
    assert (certificate.failed, certificate.runs) == (False, 40)


def test_the_certificate_does_not_depend_on_the_workers():
    alone, shared = (certify(MUTANT, runs=30, seed=5, jobs=jobs) for jobs in (1, 2))
    assert (alone.digest, alone.results, alone.tasks) == (shared.digest, shared.results, shared.tasks)
    assert alone.digest != certify(MUTANT, runs=30, seed=6).digest


@pytest.mark.parametrize("name", MUTANTS)
def test_a_directed_case_catches_each_mutant_under_its_own_clause(name):
    """So `certify` catches them whatever its seeds come to mean."""
    target, clause = mutant_target([name]), MUTANTS[name].clause
    cases = sorted(cases_for(target), key=lambda directed: directed.clause != clause)
    verdicts = (judge(target, each.case.scenario, ReplayScheduler(each.case.schedule)) for each in cases)
    assert any(violation.clause == clause for verdict in verdicts for violation in verdict.violations)


# benchmarks/certify_mutants.py takes them all, with the default seeds.
@pytest.mark.parametrize("name", list(MUTANTS)[::17])
def test_a_mutant_fails_its_clause_with_a_file_that_shows_it(name, tmp_path):
    clause = MUTANTS[name].clause
    certificate = certify(f"mutant:{name}", runs=5, out=tmp_path)
    assert certificate.clauses[clause] == "fail"
    assert certificate.failed or CLAUSES[clause].level == "SHOULD"
    for finding in certificate.results[clause].findings:
        assert clause in [violation.clause for violation in replay(finding.file).violations]


def test_a_failure_is_shrunk():
    [finding] = certify("mutant:names-sort-without-case", runs=0).results["merge-order"].findings
    assert (finding.nodes, finding.seed, finding.file) == (2, None, None)


def test_a_broken_should_clause_fails_nothing():
    certificate = certify("mutant:router-forgets-ephemeral", runs=0)
    assert with_status(certificate, "fail") == {"router-sees-ephemeral"}
    assert (certificate.failed, certificate.tiers["optional"]) == (False, "pass")


def test_what_only_written_values_show_can_be_replayed(tmp_path):
    engine = f"{ENGINES}:allows_a_step_more"
    certificate = certify(engine, runs=0, out=tmp_path)
    finding = certificate.results["recursion-limit"].findings[0]
    assert "`ran` is 'a a a a', not 'a a a'" in finding.reproduction.message
    assert replay(finding.file, engine=engine).failed
    assert not replay(finding.file, engine="reference").failed
    assert (certificate.tiers["core"], certificate.tiers["exact"]) == ("pass", "fail")


def test_a_declared_variant_is_held_to():
    assert not certify(f"{ENGINES}:awaits_siblings", runs=0).failed
    assert "failure-stops-step" in with_status(certify(f"{ENGINES}:only_says_it_awaits", runs=0), "fail")


def test_a_clause_that_no_run_reached_is_not_passed():
    certificate = certify("mutant:resume-pauses-again+reducer-takes-last-write+two-edges-conflict", runs=0)
    assert certificate.clauses["same-nested"] == "unexercised"
    assert certificate.results["same-nested"].exercised == 0


def test_a_partial_engine_is_judged_by_what_it_declares():
    certificate = certify("sanctum", runs=30)
    assert certificate.tiers == {
        "core": "pass",
        "durable": "pass",
        "pending-writes": "unsupported",
        "optional": "partial",
        "exact": "fail",
    }
    assert {"finished-not-rerun", "same-nested", "answer-kept"} <= with_status(certificate, "unsupported")
    assert (certificate.failed, with_status(certificate, "unexercised")) == (True, set())


@pytest.mark.parametrize(
    ("tiers", "failed"), [(["core", "durable"], False), (["exact"], True), (["pending-writes"], True)]
)
def test_claimed_tiers_have_to_be_reached(tiers, failed):
    assert certify("sanctum", runs=0, tiers=tiers).failed is failed


def test_a_baseline_excuses_only_what_it_holds(tmp_path):
    baseline, engine = tmp_path / "known.json", f"{ENGINES}:changing"
    bugs = load_object(f"{ENGINES}:BUGS")

    def run(*names, **options):
        bugs[:] = names
        return certify(engine, runs=0, baseline=baseline, **options)

    assert not certify(MUTANT, runs=0, baseline=baseline, accept=True).failed
    assert run("last-write-wins").failed
    assert not run("last-write-wins", accept=True).failed
    known = run("last-write-wins")
    assert (known.failed, known.clauses["conflict-rejected"], known.fixed) == (False, "fail", [])
    assert run("last-write-wins", "sends-merge-first").failed
    mended = run()
    assert (mended.failed, [each.clause for each in mended.fixed]) == (False, ["conflict-rejected"])
    run(accept=True)
    assert [each.engine for each in read_baseline(baseline).accepted] == [MUTANT]


def test_a_known_failure_does_not_hide_another_bug_with_the_same_symptom(tmp_path):
    bugs = load_object(f"{ENGINES}:BUGS")
    run = partial(certify, f"{ENGINES}:changing", runs=30, baseline=tmp_path / "known.json")
    bugs[:] = ["sends-merge-first"]
    [known] = run(accept=True).results["merge-order"].findings
    assert not run().failed
    bugs.append("names-sort-without-case")
    [new] = [each for each in run().results["merge-order"].findings if not each.accepted]
    assert new.cause.sign == known.cause.sign
    assert "send" in known.cause.features - new.cause.features


def test_a_new_baseline_holds_each_cause_of_one_symptom(tmp_path):
    engine = "mutant:call-results-are-not-saved+resume-reruns-the-step"
    run = partial(certify, engine, runs=0, baseline=tmp_path / "known.json")
    signs = [each.cause.sign for each in run(accept=True).findings]
    assert signs.count(("finished-not-rerun", "ran again")) > 1
    assert not run().failed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": ["gold"]}, "no tier 'gold'"),
        ({"runs": -1}, "negative"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"accept": True}, "needs a baseline"),
        ({"baseline": "missing.json"}, "missing.json"),
        ({"saver": "some:saver"}, "under langgraph"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(BadInput, match=message):
        certify("reference", **options)

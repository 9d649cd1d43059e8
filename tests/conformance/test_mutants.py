"""Each mutant's shrunk finding is kept in mutants.json, so these hold however seeds are generated.

To renew one: python benchmarks/mutants.py NAME --save tests/conformance/mutants.json
"""

from pathlib import Path

import pytest

from pregelsim.conformance.files import read_baseline
from pregelsim.conformance.judge import judge
from pregelsim.conformance.mutants import MUTANTS, mutant_target
from pregelsim.conformance.mutants.hunting import catch, shows, told_apart
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.clauses import CLAUSES
from pregelsim.spec.program import count_nodes

KEPT = {
    each.engine.removeprefix("mutant:"): each
    for each in read_baseline(Path(__file__).with_name("mutants.json")).accepted
}


def run(target, filed):
    return judge(target, filed.scenario, ReplayScheduler(filed.schedule))


def assert_small(name, filed):
    assert count_nodes(filed.scenario.program) <= 4
    assert len(run(mutant_target([name]), filed).record.calls) <= 4


def test_every_clause_has_a_mutant_and_every_mutant_a_finding():
    assert {mutant.clause for mutant in MUTANTS.values()} == set(CLAUSES)
    assert set(KEPT) == set(MUTANTS)
    assert all(mutant.description for mutant in MUTANTS.values())


@pytest.mark.parametrize("name", MUTANTS)
def test_a_mutant_is_caught_under_its_own_clause_where_the_reference_is_not(name):
    filed = KEPT[name]
    assert MUTANTS[name].is_shown_by(filed.clause, filed.symptom)
    assert shows(mutant_target([name]), filed)
    assert run(ReferenceTarget(), filed).violations == []
    assert_small(name, filed)


@pytest.mark.parametrize(
    "name",
    [
        "merge-in-finish-order",
        "routers-share-a-view",
        "join-fires-on-any-source",
        "limit-is-ignored",
        "handled-error-is-raised",
        "answer-goes-to-every-question",
        "call-results-are-not-saved",
        "failed-router-counts-as-done",
        "failed-save-keeps-the-lock",
        "fork-writes-to-its-origin",
        "values-lag-one-step",
        "exit-durability-loses-input",
        "update-state-ignores-as-node",
    ],
)
def test_a_search_finds_a_mutant_and_shrinks_it(name):
    filed = catch(name).shrunk().reproduction
    assert filed.clause == MUTANTS[name].clause
    assert shows(mutant_target([name]), filed)
    assert_small(name, filed)


@pytest.mark.parametrize(
    "names",
    [
        ("reducer-takes-last-write", "last-overwrite-wins"),
        ("join-fires-on-any-source", "join-never-resets"),
        ("zero-is-not-written", "sends-merge-first"),
    ],
)
def test_bugs_at_one_seam_do_not_replace_each_other(names):
    for order in (names, names[::-1]):
        assert all(run(mutant_target(order), KEPT[name]).violations for name in names), order


@pytest.mark.parametrize(
    ("common", "rare", "runs"),
    [
        ("zero-is-not-written", "topic-keeps-three-items", 1000),
        # This common bug needs no feature that the generator can switch off.
        ("resume-reruns-the-step", "call-results-are-not-saved", 500),
    ],
)
def test_a_rare_bug_is_reported_behind_a_common_one_with_the_same_symptom(common, rare, runs):
    found = told_apart((common, rare), runs)
    assert (found[common].clause, found[common].cause.symptom) == (
        found[rare].clause,
        found[rare].cause.symptom,
    )
    assert found[common].hits > 2 * found[rare].hits

import pytest
from attrs import evolve

from pregelsim.conformance.cases import CASES, cases_for
from pregelsim.conformance.cases.notation import graph, in_order, move, node, route, run, thread
from pregelsim.conformance.certification.exercise import exercised_by, judged_until
from pregelsim.conformance.judge import judge
from pregelsim.conformance.mutants import mutant_target
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.clauses import CLAUSES
from pregelsim.spec.profile import Profile
from pregelsim.spec.program import Ask, Fail, Retry
from pregelsim.spec.scenario import Answer, ReadHistory
from pregelsim.spec.validation import validate_scenario, validate_schedule

each_case = pytest.mark.parametrize("directed", CASES, ids=lambda directed: directed.title)


def verdict_of(case, target=None):
    return judge(target or ReferenceTarget(), case.scenario, ReplayScheduler(case.schedule))


def exercised(case, target=None):
    verdict = verdict_of(case, target)
    return exercised_by(verdict, judged_until(verdict))


def reference_for(directed):
    return ReferenceTarget(profile=Profile(**directed.variant))


def test_every_clause_has_a_case_for_the_reference():
    assert {directed.clause for directed in cases_for(ReferenceTarget())} == set(CLAUSES)
    assert len({directed.title for directed in CASES}) == len(CASES)


@each_case
def test_the_reference_does_as_written_and_reaches_the_clause(directed):
    case, scheduler = directed.case, ReplayScheduler(directed.case.schedule)
    validate_scenario(case.scenario)
    validate_schedule(case.schedule)
    verdict = judge(reference_for(directed), case.scenario, scheduler)
    assert (verdict.violations, directed.check(verdict.record), scheduler.count_unmatched()) == ([], None, 0)
    if directed.clause != "agrees-with-reference":
        assert directed.clause in exercised_by(verdict, judged_until(verdict))


def altered(wanted):
    if isinstance(wanted, str):
        return f"{wanted} other"
    if isinstance(wanted, list):
        return [*wanted[:-1], altered(wanted[-1])]
    return {key: altered(value) for key, value in wanted.items()} or {"log": "other"}


@each_case
def test_every_written_value_is_checked(directed):
    record = verdict_of(directed.case, reference_for(directed)).record
    for place, expected in enumerate(directed.calls):
        for aspect, wanted in {"ends": "returned", **expected}.items():
            calls = list(directed.calls)
            calls[place] = {**expected, aspect: altered(wanted)}
            assert f"`{aspect}`" in evolve(directed, calls=tuple(calls)).check(record).message
    assert evolve(directed, calls=(*directed.calls, {})).check(record)


def test_a_case_whose_fault_struck_somewhere_else_expects_nothing():
    directed = next(
        each for each in CASES if each.title == "three tasks are saved at once, and the process dies"
    )
    early = evolve(directed.case, schedule=directed.case.schedule[-1:])
    record = verdict_of(early).record
    assert directed.check(record) is None
    assert evolve(directed, case=early).check(record)


def test_a_case_is_only_for_the_variant_that_it_describes():
    titles = {each.title for each in cases_for(ReferenceTarget(profile=Profile(siblings="await")))}
    assert "a failure waits for its sibling" in titles
    assert "a failure cancels its sibling" not in titles


CHAIN = graph("a", node("a", to="b"), node("b"))
PAIR = graph("a b", node("a"), node("b"))


@pytest.mark.parametrize(
    ("clause", "case"),
    [
        ("step-isolation", run(CHAIN)),
        ("merge-order", run(graph("a b", node("a"), node("b", writes="x"), x="append"))),
        (
            "conflict-rejected",
            run(graph("a", node("a", writes="x", to="b"), node("b", writes="x"), x="last")),
        ),
        ("ephemeral-lasts-one-step", run(graph("a", node("a", to="b"), node("b"), x="ephemeral"))),
        ("one-task-per-send", run(graph("a", node("a"), node("b", router=route(sends="a"))))),
        ("join-fires-once", run(graph("c", node("a"), node("b"), node("c"), node("d"), join="a b d"))),
        ("recursion-limit", run(CHAIN, recursion_limit=5)),
        ("retry-attempts", run(graph("a", node("a", retries=(Retry(3),))))),
        ("failure-stops-step", run(graph("a", node("a", Fail())))),
        ("interrupt-spares-siblings", thread(graph("a b", node("a"), node("b", Ask())), *in_order("a b"))),
        ("answer-kept", thread(graph("a", node("a", Ask())), Answer())),
        ("breakpoint-pauses-once", thread(graph("a", node("a"), node("b"), before="b"), Answer())),
        ("finished-not-rerun", thread(CHAIN, move("fail", "b"))),
        ("recovery", thread(CHAIN, move("crash", "b"), recovers=False)),
        ("checkpoint-immutable", thread(CHAIN, ReadHistory())),
        ("stream-custom", run(CHAIN, streams=("custom",))),
        ("order-independence", run(PAIR)),
        ("same-with-delta", thread(graph("a", node("a"), log="last"), twin="delta")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_feature_that_is_never_reached_exercises_nothing(clause, case):
    found = exercised(case)
    assert "termination" in found
    assert clause not in found


def test_what_follows_a_violation_is_not_counted():
    program = graph("a b", node("a", to="c"), node("b"), node("c", Ask()))
    case = thread(program, Answer(), *in_order("b a"))
    assert "answer-reaches-its-question" in exercised(case)
    assert "answer-reaches-its-question" not in exercised(case, mutant_target(["merge-in-finish-order"]))

"""One run of a certification, from a directed case or from a seed."""

from attrs import evolve, frozen

from ...simulator.schedulers.replay import ReplayScheduler
from ...spec.clauses import CLAUSES
from ...spec.features import features_of
from ...spec.schedule import Case
from ..cases import CASES
from ..causes import Cause, cause_of, cut_at
from ..reduction import took_comparison
from ..violation import Violation
from .exercise import exercised_by
from .subjects import Ruling, Subject


@frozen
class Hit:
    # With all the features that the run had used by then.
    cause: Cause
    message: str
    seed: int | None
    # The run up to the violation, and the whole of it.
    cases: tuple[Case, ...]
    # Whether it took a twin or the reference to show.
    compared: bool


@frozen
class Trial:
    digest: str
    tasks: int
    features: frozenset[str]
    exercised: frozenset[str]
    hits: tuple[Hit, ...]
    engine_fault: bool


def try_case(subject: Subject, place: int) -> Trial:
    """`place` is the case's index in `CASES`."""
    directed = CASES[place]
    case = directed.case
    ruling = subject.rule(case.scenario, ReplayScheduler(case.schedule))
    trial = _summarise(ruling, None, case)
    # The reference is never compared with itself, so only values that are written out can test it.
    if directed.clause == "agrees-with-reference" and ruling.until == len(ruling.verdict.trace.events):
        return evolve(trial, exercised=trial.exercised | {directed.clause})
    return trial


def try_seed(subject: Subject, seed: int) -> Trial:
    ruling = subject.rule_seed(seed)
    trace = ruling.verdict.trace
    return _summarise(ruling, seed, Case(trace.scenario, tuple(trace.moves)))


def _summarise(ruling: Ruling, seed: int | None, case: Case) -> Trial:
    verdict = ruling.verdict

    def hit(violation: Violation) -> Hit:
        cases = (case,) if seed is None else (cut_at(verdict.trace, violation), case)
        cause = cause_of(violation.clause, violation.symptom, cases[0])
        return Hit(cause, violation.message, seed, cases, took_comparison(verdict, violation))

    tested = exercised_by(verdict, ruling.until) - ruling.excused
    tested.update(violation.clause for violation in verdict.violations)
    return Trial(
        verdict.trace.digest(),
        verdict.tasks,
        features_of(verdict.trace.scenario, verdict.trace.moves),
        frozenset(tested),
        tuple(map(hit, verdict.violations)),
        any(CLAUSES[clause].level == "MUST" for clause in ruling.excused),
    )

"""From a hit to its shrunk reproduction."""

from attrs import evolve

from ...simulator.generate import GENERATOR_VERSION
from ...simulator.schedulers.replay import ReplayScheduler
from ...simulator.shrink import shrink
from ...spec.errors import BadInput
from ...spec.features import features_of
from ...spec.schedule import Case
from ..cases import is_written_out
from ..files import FORMAT, Reproduction
from ..findings import versions_of
from ..reduction import matching
from ..violation import Violation
from .subjects import Subject
from .trials import Hit


def reproduce(subject: Subject, hit: Hit) -> Reproduction:
    messages: dict[Case, str] = {}

    def still_fails(case: Case) -> bool:
        if violation := _recurrence(subject, case, hit.clause, hit.symptom, compare=hit.compared):
            messages[case] = violation.message
        return violation is not None

    case = next(filter(still_fails, hit.cases), None)
    if case is None:
        # It was seen, so it stands: a race in a real store, or an engine that is not deterministic.
        case = hit.cases[-1]
        messages[case] = f"{hit.message} It did not happen again when the run was repeated."
    elif not is_written_out(hit.symptom):
        case = shrink(case, still_fails)
    return Reproduction(
        format=FORMAT,
        clause=hit.clause,
        symptom=hit.symptom,
        message=messages[case],
        engine=subject.engine,
        versions=versions_of(subject.target),
        seed=hit.seed,
        generator=None if hit.seed is None else GENERATOR_VERSION,
        scenario=case.scenario,
        schedule=case.schedule,
    )


def recheck(subject: Subject, known: Reproduction) -> Reproduction | None:
    """A baseline's failure as it shows now, if it still does."""
    if not features_of(known.scenario, known.schedule) <= subject.target.features:
        return None
    violation = _recurrence(subject, known.case, known.clause, known.symptom, compare=True)
    return violation and evolve(known, message=violation.message)


def _recurrence(
    subject: Subject, case: Case, clause: str, symptom: str, *, compare: bool
) -> Violation | None:
    try:
        ruling = subject.rule(case.scenario, ReplayScheduler(case.schedule), compare=compare)
    except BadInput:
        return None
    return matching(ruling.verdict, clause, symptom)

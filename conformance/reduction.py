"""From a seed's hit to the smallest case that still shows it. The result depends on nothing else."""

from collections.abc import Callable

from attrs import evolve, frozen

from ..simulator.schedulers.replay import ReplayScheduler
from ..simulator.shrink import shrink
from ..simulator.target import Target
from ..spec.errors import BadInput, HarnessError
from ..spec.features import features_of
from ..spec.schedule import Case
from .causes import Cause, cause_of, cut_at
from .judge import Verdict, judge
from .seeds import Search, run_seed
from .violation import Violation


@frozen
class Shrunk:
    case: Case
    message: str
    cause: Cause


def shrink_hit(
    target: Target, search: Search, seed: int, hit: Cause, on_run: Callable[[int], None] = lambda _: None
) -> Shrunk:
    """`on_run` is told how many runs have been spent."""
    unrepeatable = HarnessError(
        f"seed {seed} broke {hit.clause} once, but not when it was run again: "
        f"{target.name} is not deterministic under the simulator"
    )
    verdict = run_seed(target, search, seed)
    violation = matching(verdict, *hit.sign)
    if violation is None:
        raise unrepeatable
    latest, runs = verdict, 0
    # An invariant needs no second run, which halves the cost of shrinking it.
    compare = verdict.twin is not None and violation is verdict.violations[-1]

    def still_fails(case: Case) -> bool:
        nonlocal latest, runs
        runs += 1
        on_run(runs)
        found = recurrence(target, search, case, hit, compare=compare)
        latest = found or latest
        return found is not None

    # Which twin a scenario gets can depend on ops after the violation.
    whole = Case(verdict.trace.scenario, tuple(verdict.trace.moves))
    start = next(filter(still_fails, (cut_at(verdict.trace, violation), whole)), None)
    if start is None:
        raise unrepeatable
    case = shrink(start, still_fails, keep_names=search.program is not None)
    signs = {(each.clause, each.symptom): each for each in latest.violations}
    message = signs.pop(hit.sign).message
    return Shrunk(case, message, evolve(cause_of(*hit.sign, case), companions=frozenset(signs)))


def recurrence(
    target: Target, search: Search, case: Case, cause: Cause, *, compare: bool = True
) -> Verdict | None:
    """The verdict on the case, if it shows the cause's clause and symptom."""
    if not features_of(case.scenario, case.schedule) <= target.features:
        return None
    scheduler = ReplayScheduler(case.schedule)
    try:
        verdict = judge(
            target, case.scenario, scheduler, use_twin=compare, use_reference=compare and search.use_reference
        )
    except BadInput:
        return None
    return verdict if matching(verdict, *cause.sign) else None


def matching(verdict: Verdict, clause: str, symptom: str) -> Violation | None:
    return next(
        (each for each in verdict.violations if (each.clause, each.symptom) == (clause, symptom)), None
    )

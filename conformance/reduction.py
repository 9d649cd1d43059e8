"""From a seed's hit to the smallest case that still shows it. The result depends on nothing else."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

from attrs import evolve, frozen

from ..simulator.schedulers import Scheduler
from ..simulator.schedulers.replay import ReplayScheduler
from ..simulator.shrink import shrink
from ..simulator.target import Target
from ..spec.errors import BadInput, HarnessError
from ..spec.features import features_of
from ..spec.scenario import Scenario
from ..spec.schedule import Case
from .causes import Cause, cause_of, cut_at
from .judge import Verdict, judge
from .seeds import Search, run_seed
from .violation import Violation

# Judges a run. Without its last argument, the twin and the reference may be left out.
Rule = Callable[[Scenario, Scheduler, bool], Verdict]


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
    # Which twin a scenario gets can depend on ops after the violation.
    starts = cut_at(verdict.trace, violation), Case(verdict.trace.scenario, tuple(verdict.trace.moves))
    runs, plain = count(1), rule_of(target, search)

    def rule(scenario: Scenario, scheduler: Scheduler, compare: bool) -> Verdict:
        on_run(next(runs))
        return plain(scenario, scheduler, compare)

    compared, keep_names = took_comparison(verdict, violation), search.program is not None
    if shrunk := shrink_first(target, rule, starts, hit, compared=compared, keep_names=keep_names):
        return shrunk
    raise unrepeatable


def shrink_first(
    target: Target,
    rule: Rule,
    starts: Sequence[Case],
    hit: Cause,
    *,
    compared: bool,
    keep_names: bool = False,
) -> Shrunk | None:
    """Shrinks the first of the cases that shows the hit again, if any does."""

    def still_fails(case: Case, *, compare: bool) -> bool:
        return recurrence(target, rule, case, hit, compare=compare) is not None

    # An invariant needs no second run, which halves the cost of shrinking it. But a comparison, which
    # `replay` makes, may then stop the shrunk run short of it.
    for compare in (True,) if compared else (False, True):
        fails = partial(still_fails, compare=compare)
        if start := next(filter(fails, starts), None):
            case = shrink(start, fails, keep_names=keep_names)
            if final := recurrence(target, rule, case, hit):
                signs = {(each.clause, each.symptom): each.message for each in final.violations}
                message = signs.pop(hit.sign)
                return Shrunk(case, message, evolve(cause_of(*hit.sign, case), companions=frozenset(signs)))
    return None


def took_comparison(verdict: Verdict, violation: Violation) -> bool:
    return verdict.twin is not None and violation is verdict.violations[-1]


def rule_of(target: Target, search: Search) -> Rule:
    return lambda scenario, scheduler, compare: judge(
        target, scenario, scheduler, use_twin=compare, use_reference=compare and search.use_reference
    )


def recurrence(
    target: Target, rule: Rule, case: Case, cause: Cause, *, compare: bool = True
) -> Verdict | None:
    """The verdict on the case, if it shows the cause's clause and symptom."""
    if not features_of(case.scenario, case.schedule) <= target.features:
        return None
    try:
        verdict = rule(case.scenario, ReplayScheduler(case.schedule), compare)
    except BadInput:
        return None
    return verdict if matching(verdict, *cause.sign) else None


def matching(verdict: Verdict, clause: str, symptom: str) -> Violation | None:
    return next(
        (each for each in verdict.violations if (each.clause, each.symptom) == (clause, symptom)), None
    )

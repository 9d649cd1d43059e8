"""Searches for one mutant under its own clause, whatever else it breaks on the way."""

from collections.abc import Iterable, Sequence

from attrs import frozen

from ...simulator.schedulers.replay import ReplayScheduler
from ...simulator.target import Target
from ..causes import Cause, cause_of, cut_at
from ..files import Reproduction
from ..findings import Finding
from ..fuzzing import fuzz
from ..judge import judge
from ..reduction import matching
from ..seeds import Search, run_seed
from ..triage import Triage
from . import MUTANTS, mutant_target

# Every mutant has to be caught within this many seeds.
MAX_SEEDS = 2_000
_AGREEMENT = "agrees-with-reference"


@frozen
class Catch:
    target: Target
    search: Search
    seed: int
    hit: Cause

    def shrunk(self) -> Finding:
        return Triage(self.target, self.search).take(self.seed, self.hit)


def told_apart(names: Sequence[str], runs: int = MAX_SEEDS) -> dict[str, Finding]:
    """Fuzz these bugs in one engine. For each, a finding that it has alone and the others do not."""
    report = fuzz(mutant_target(names).name, seed=0, runs=runs, jobs=1, use_reference=False)
    found: dict[str, Finding] = {}
    for finding in report.findings:
        culprits = [name for name in names if shows(mutant_target([name]), finding.reproduction)]
        if len(culprits) == 1 and MUTANTS[culprits[0]].is_shown_by(*finding.cause.sign):
            found.setdefault(culprits[0], finding)
    return found


def shows(target: Target, filed: Reproduction) -> bool:
    scheduler = ReplayScheduler(filed.schedule)
    verdict = judge(target, filed.scenario, scheduler, use_reference=filed.clause == _AGREEMENT)
    return matching(verdict, filed.clause, filed.symptom) is not None


def catch(name: str, seeds: Iterable[int] = range(MAX_SEEDS)) -> Catch | None:
    """The reference is left out, since comparing with it would catch nearly any bug."""
    mutant, target = MUTANTS[name], mutant_target([name])
    search = Search(target.name, use_reference=mutant.clause == _AGREEMENT)
    for seed in seeds:
        verdict = run_seed(target, search, seed)
        for each in verdict.violations:
            if mutant.is_shown_by(each.clause, each.symptom):
                hit = cause_of(each.clause, each.symptom, cut_at(verdict.trace, each))
                return Catch(target, search, seed, hit)
    return None

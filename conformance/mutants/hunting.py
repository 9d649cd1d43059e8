"""Searches for one mutant under its own clause, whatever else it breaks on the way."""

from collections.abc import Iterable

from attrs import frozen

from ...simulator.target import Target
from ..causes import Cause, cause_of, cut_at
from ..findings import Finding, Triage
from ..seeds import Search, run_seed
from . import MUTANTS, mutant_target

# Every mutant has to be caught within this many seeds.
MAX_SEEDS = 2_000


@frozen
class Catch:
    target: Target
    search: Search
    seed: int
    hit: Cause

    def shrunk(self) -> Finding:
        triage = Triage(self.target, self.search, None, lambda _cause, _runs: None)
        triage.take(self.seed, self.hit)
        return triage.findings[0]


def catch(name: str, seeds: Iterable[int] = range(MAX_SEEDS)) -> Catch | None:
    """The reference is left out, since comparing with it would catch nearly any bug."""
    mutant, target = MUTANTS[name], mutant_target([name])
    search = Search(target.name, use_reference=mutant.clause == "agrees-with-reference")
    for seed in seeds:
        verdict = run_seed(target, search, seed)
        for each in verdict.violations:
            if mutant.is_shown_by(each.clause, each.symptom):
                hit = cause_of(each.clause, each.symptom, cut_at(verdict.trace, each))
                return Catch(target, search, seed, hit)
    return None

"""From a failing seed to a finding, shrinking only what no earlier finding explains."""

from collections.abc import Callable
from functools import partial

from attrs import define, field

from ..simulator.generate import GENERATOR_VERSION
from ..simulator.target import Target
from ..spec.features import features_of
from .causes import Cause, cause_of
from .files import FORMAT, Reproduction
from .findings import Finding, Grouping, versions_of
from .reduction import Shrunk, recurrence, rule_of, shrink_hit
from .seeds import Search


@define
class Triage:
    """Takes hits in seed order, so that what it finds does not depend on how the search was spread."""

    target: Target
    search: Search
    grouping: Grouping = field(factory=Grouping)
    # Called with the number of runs so far, while a hit is being shrunk.
    on_shrink: Callable[[Cause, int], None] = lambda _hit, _runs: None

    def can_try(self, known: Reproduction) -> bool:
        """Whether this search is one that could show a baseline's finding."""
        return (
            known.engine == self.search.engine
            and features_of(known.scenario, known.schedule) <= self.target.features
            and (self.search.use_reference or known.clause != "agrees-with-reference")
        )

    def accept(self, known: Reproduction) -> bool:
        """Take in a baseline's finding. False if it no longer reproduces, and so must not excuse anything."""
        cause = cause_of(known.clause, known.symptom, known.case)
        if not recurrence(self.target, rule_of(self.target, self.search), known.case, cause):
            return False
        self.grouping.findings.append(Finding(cause, known, None, accepted=True))
        return True

    def is_new(self, hit: Cause) -> bool:
        return self.grouping.explaining(hit) is None

    def take(self, seed: int, hit: Cause, shrunk: Shrunk | None = None) -> Finding:
        """A new hit is shrunk here, unless that has been done elsewhere."""
        finding = self.grouping.explaining(hit)
        if finding is None:
            shrunk = shrunk or shrink_hit(self.target, self.search, seed, hit, partial(self.on_shrink, hit))
            finding = self.grouping.add(
                shrunk.cause, reproduction_of(self.search.engine, self.target, seed, shrunk)
            )
        finding.hits += 1
        finding.seed = seed if finding.seed is None else finding.seed
        return finding


def reproduction_of(engine: str, target: Target, seed: int | None, shrunk: Shrunk) -> Reproduction:
    return Reproduction(
        format=FORMAT,
        clause=shrunk.cause.clause,
        symptom=shrunk.cause.symptom,
        message=shrunk.message,
        engine=engine,
        versions=versions_of(target),
        seed=seed,
        generator=None if seed is None else GENERATOR_VERSION,
        scenario=shrunk.case.scenario,
        schedule=shrunk.case.schedule,
    )

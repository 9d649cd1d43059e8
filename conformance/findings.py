"""From a failing seed to a finding: shrunk, grouped by cause and written down."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from attrs import define, field
from xxhash import xxh3_64_hexdigest

from ..simulator.generate import GENERATOR_VERSION
from ..simulator.target import Target
from ..spec.clauses import CLAUSES, Level
from ..spec.program import count_nodes
from .causes import Cause, cause_of
from .files import FORMAT, Reproduction, write_file
from .reduction import Shrunk, recurrence, shrink_hit
from .seeds import Search


@define
class Finding:
    cause: Cause
    reproduction: Reproduction
    # The lowest seed that hit it. None for one from a baseline that no seed has hit.
    seed: int | None
    hits: int = 0
    file: Path | None = None
    accepted: bool = False
    blame: Literal["engine", "saver", "graph"] = "engine"

    @property
    def clause(self) -> str:
        return self.cause.clause

    @property
    def level(self) -> Level:
        return CLAUSES[self.clause].level

    @property
    def nodes(self) -> int:
        return count_nodes(self.reproduction.scenario.program)


def versions_of(target: Target) -> dict[str, str]:
    return {"pregelsim": version("pregelsim"), **target.versions()}


@define
class Triage:
    """Takes hits in seed order, so that what it finds does not depend on how the search was spread."""

    target: Target
    search: Search
    out: Path | None
    # Called with the number of runs so far, while a hit is being shrunk.
    on_shrink: Callable[[Cause, int], None]
    findings: list[Finding] = field(factory=list[Finding])

    def accept(self, known: Reproduction) -> bool:
        """Take in a baseline's finding. False if it no longer reproduces, and so must not excuse anything."""
        cause = cause_of(known.clause, known.symptom, known.case)
        if not recurrence(self.target, self.search, known.case, cause):
            return False
        self.findings.append(Finding(cause, known, None, accepted=True))
        return True

    def is_new(self, hit: Cause) -> bool:
        return self._explaining(hit) is None

    def take(self, seed: int, hit: Cause, shrunk: Shrunk | None = None) -> None:
        """A new hit is shrunk here, unless that has been done elsewhere."""
        finding = self._explaining(hit) or self._file(
            seed, hit, shrunk or shrink_hit(self.target, self.search, seed, hit, partial(self.on_shrink, hit))
        )
        finding.hits += 1
        finding.seed = seed if finding.seed is None else finding.seed

    def _explaining(self, hit: Cause) -> Finding | None:
        return next((finding for finding in self.findings if finding.cause.explains(hit)), None)

    def _file(self, seed: int, hit: Cause, shrunk: Shrunk) -> Finding:
        case = shrunk.case
        cause = cause_of(hit.clause, hit.symptom, case)
        if known := self._explaining(cause):
            return known
        reproduction = Reproduction(
            format=FORMAT,
            clause=hit.clause,
            symptom=hit.symptom,
            message=shrunk.message,
            engine=self.search.engine,
            versions=versions_of(self.target),
            seed=seed,
            generator=GENERATOR_VERSION,
            scenario=case.scenario,
            schedule=case.schedule,
        )
        # A case that needs less than a known one shows that the known one was not shrunk all the way.
        wider = next(
            (each for each in self.findings if cause.explains(each.cause) and not each.accepted), None
        )
        finding = wider or Finding(cause, reproduction, seed)
        finding.cause, finding.reproduction = cause, reproduction
        if self.out is not None:
            # Named by its content, so that no finding can overwrite a different one.
            finding.file = (
                self.out / f"{hit.clause}-{xxh3_64_hexdigest(repr(reproduction).encode())[:10]}.json"
            )
            write_file(finding.file, reproduction)
        if not wider:
            self.findings.append(finding)
        return finding

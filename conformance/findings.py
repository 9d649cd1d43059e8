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
    # Other ways in which the same bug has shown.
    variants: dict[Cause, Reproduction] = field(factory=dict[Cause, Reproduction])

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
    # Only these are ours to remove, when a smaller case takes their place.
    _created: set[Path] = field(factory=set[Path], init=False)

    def accept(self, known: Reproduction) -> bool:
        """Take in a baseline's finding. False if it no longer reproduces, and so must not excuse anything."""
        cause = cause_of(known.clause, known.symptom, known.case)
        if not recurrence(self.target, self.search, known.case, cause):
            return False
        self.findings.append(Finding(cause, known, None, accepted=True))
        return True

    def is_new(self, hit: Cause) -> bool:
        return self._explaining(hit) is None

    def take(self, seed: int, hit: Cause, shrunk: Shrunk | None = None) -> Finding:
        """A new hit is shrunk here, unless that has been done elsewhere."""
        finding = self._explaining(hit) or self._file(
            seed, hit, shrunk or shrink_hit(self.target, self.search, seed, hit, partial(self.on_shrink, hit))
        )
        finding.hits += 1
        finding.seed = seed if finding.seed is None else finding.seed
        return finding

    def _explaining(self, hit: Cause) -> Finding | None:
        for finding in self.findings:
            if any(cause.explains(hit) for cause in (finding.cause, *finding.variants)):
                return finding
        return None

    def _file(self, seed: int, hit: Cause, shrunk: Shrunk) -> Finding:
        cause = shrunk.cause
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
            scenario=shrunk.case.scenario,
            schedule=shrunk.case.schedule,
        )
        known = next((each for each in self.findings if each.cause.covers(cause)), None)
        if known and (known.accepted or not cause.explains(known.cause)):
            known.variants[cause] = reproduction
            return known
        finding = Finding(cause, reproduction, seed, file=self._write(reproduction))
        # A case that needs less than a known one shows that the known one was not shrunk all the way.
        for wider in [each for each in self.findings if cause.covers(each.cause) and not each.accepted]:
            self._absorb(finding, wider)
        self.findings.append(finding)
        return finding

    def _write(self, reproduction: Reproduction) -> Path | None:
        if self.out is None:
            return None
        # Named by its content, so that no finding can overwrite a different one.
        path = self.out / f"{reproduction.clause}-{xxh3_64_hexdigest(repr(reproduction).encode())[:10]}.json"
        if not path.exists():
            self._created.add(path)
        write_file(path, reproduction)
        return path

    def _absorb(self, finding: Finding, wider: Finding) -> None:
        self.findings.remove(wider)
        finding.hits += wider.hits
        # The seed that is shown has to break the clause that is shown.
        if wider.clause == finding.clause:
            finding.seed = min(seed for seed in (finding.seed, wider.seed) if seed is not None)
        variants = {wider.cause: wider.reproduction} | wider.variants
        finding.variants |= {
            cause: each for cause, each in variants.items() if not finding.cause.explains(cause)
        }
        if wider.file and wider.file in self._created:
            wider.file.unlink(missing_ok=True)

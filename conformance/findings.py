"""From a failing seed to a finding: shrunk, grouped by cause and written down."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from attrs import define, field
from xxhash import xxh3_64_hexdigest

from ..simulator.generate import GENERATOR_VERSION
from ..simulator.schedulers.replay import ReplayScheduler
from ..simulator.shrink import shrink
from ..simulator.target import Target
from ..spec.clauses import CLAUSES, Level
from ..spec.errors import BadInput, HarnessError
from ..spec.features import features_of
from ..spec.program import count_nodes
from ..spec.schedule import Case
from .causes import Cause, cause_of, cut_at
from .files import FORMAT, Reproduction, write_file
from .judge import Verdict, judge
from .seeds import Search, run_seed
from .violation import Violation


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
        supported = features_of(known.scenario, known.schedule) <= self.target.features
        if not supported or not self._recurrence(known.case, known.clause, known.symptom):
            return False
        self.findings.append(
            Finding(cause_of(known.clause, known.symptom, known.case), known, None, accepted=True)
        )
        return True

    def take(self, seed: int, hit: Cause) -> None:
        finding = self._explaining(hit) or self._investigate(seed, hit)
        finding.hits += 1
        finding.seed = seed if finding.seed is None else finding.seed

    def _explaining(self, hit: Cause) -> Finding | None:
        return next((finding for finding in self.findings if finding.cause.explains(hit)), None)

    def _investigate(self, seed: int, hit: Cause) -> Finding:
        case, violation = self._shrunk(seed, hit)
        cause = cause_of(hit.clause, hit.symptom, case)
        if known := self._explaining(cause):
            return known
        reproduction = Reproduction(
            format=FORMAT,
            clause=hit.clause,
            symptom=hit.symptom,
            message=violation.message,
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

    def _shrunk(self, seed: int, hit: Cause) -> tuple[Case, Violation]:
        verdict = run_seed(self.target, self.search, seed)
        violation = matching(verdict, hit.clause, hit.symptom)
        if violation is None:
            raise self._unrepeatable(seed, hit)
        latest, runs = violation, 0

        def still_fails(case: Case) -> bool:
            nonlocal latest, runs
            # The simplest scenario has a checkpointer, which the target may lack.
            if case.scenario.saver != "none" and "saver" not in self.target.features:
                return False
            runs += 1
            self.on_shrink(hit, runs)
            found = self._recurrence(case, hit.clause, hit.symptom, compare=verdict.twin is not None)
            latest = found or latest
            return found is not None

        # Which twin a scenario gets can depend on ops after the violation.
        whole = Case(verdict.trace.scenario, tuple(verdict.trace.moves))
        start = next(filter(still_fails, (cut_at(verdict.trace, violation), whole)), None)
        if start is None:
            raise self._unrepeatable(seed, hit)
        return shrink(start, still_fails, keep_names=self.search.program is not None), latest

    def _unrepeatable(self, seed: int, hit: Cause) -> HarnessError:
        return HarnessError(
            f"seed {seed} broke {hit.clause} once, but not when it was run again: "
            f"{self.target.name} is not deterministic under the simulator"
        )

    def _recurrence(self, case: Case, clause: str, symptom: str, *, compare: bool = True) -> Violation | None:
        """An invariant needs no second run, which halves the cost of shrinking it."""
        scheduler = ReplayScheduler(case.schedule)
        use_reference = compare and self.search.use_reference
        try:
            verdict = judge(
                self.target, case.scenario, scheduler, use_twin=compare, use_reference=use_reference
            )
        except BadInput:
            return None
        return matching(verdict, clause, symptom)


def matching(verdict: Verdict, clause: str, symptom: str) -> Violation | None:
    return next(
        (each for each in verdict.violations if (each.clause, each.symptom) == (clause, symptom)), None
    )

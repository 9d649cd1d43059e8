"""The outcome of a certification."""

import shlex
from collections import Counter
from typing import Literal

from attrs import define, field
from xxhash import xxh3_64_hexdigest

from ...spec.clauses import CLAUSES
from ...spec.profile import Profile
from ..engines import is_built_in
from ..findings import Finding
from ..fuzzing import Report
from .tiers import IF_DECLARED, TIER_OF, TIERS

Status = Literal["pass", "fail", "unsupported", "unexercised"]
TierStatus = Literal["pass", "fail", "partial", "unsupported"]

# Changes with any clause's id, level or rule.
SPEC_VERSION = xxh3_64_hexdigest(
    repr([(clause.id, clause.level, clause.rule) for clause in CLAUSES.values()]).encode()
)[:8]


@define
class ClauseResult:
    # Whether the engine has the features that one of the clause's directed cases needs.
    supported: bool = False
    # The directed cases, and the runs from seeds, that put the clause to the test.
    cases: int = 0
    seeds: int = 0
    # Those of both that broke it.
    broken: int = 0
    # One for each way in which it was broken.
    findings: list[Finding] = field(factory=list[Finding])

    @property
    def exercised(self) -> int:
        return self.cases + self.seeds

    @property
    def status(self) -> Status:
        if self.findings:
            return "fail"
        if self.exercised:
            return "pass"
        return "unexercised" if self.supported else "unsupported"

    @property
    def known(self) -> bool:
        """It fails, but only in ways that the baseline holds."""
        return bool(self.findings) and all(finding.accepted for finding in self.findings)


@define(kw_only=True)
class Certificate(Report):
    """`runs` counts seeds. `fixed` holds the baseline's failures that no longer happen."""

    profile: Profile
    # The features that the engine declares, and in how many runs each was used.
    features: Counter[str]
    saver: str | None = None
    # The engines that ran: with a saver, one for each interface that it has.
    interfaces: tuple[str, ...] = ()
    # The tiers that the engine is held to. With none, it is held to all that it supports.
    claimed: tuple[str, ...] = ()
    cases: int = 0
    # With a saver: the runs that broke a MUST clause on the memory saver too, and were judged only so far.
    engine_faults: int = 0
    results: dict[str, ClauseResult] = field(factory=lambda: {clause: ClauseResult() for clause in CLAUSES})

    @property
    def clauses(self) -> dict[str, Status]:
        return {clause: result.status for clause, result in self.results.items()}

    @property
    def tiers(self) -> dict[str, TierStatus]:
        """A tier's MUST clauses decide. A baseline excuses a failure, but does not turn it into a pass."""
        return {name: self._tier_status(name) for name in TIERS}

    @property
    def failed(self) -> bool:
        return any(map(self.counts_against, CLAUSES))

    def replay_command(self, finding: Finding) -> str | None:
        """The command that tells the story of a failure, if it was written to a file."""
        named = (
            ["--saver", self.saver]
            if self.saver
            else []
            if is_built_in(self.engine)
            else ["--engine", self.engine]
        )
        return finding.file and shlex.join(["pregelsim", "replay", str(finding.file), *named])

    def counts_against(self, clause: str) -> bool:
        """Whether this clause fails the certification. A claimed tier cannot be left untested."""
        result, tier = self.results[clause], TIER_OF[clause]
        if CLAUSES[clause].level != "MUST" or (self.claimed and tier not in self.claimed):
            return False
        if result.status == "fail":
            return not result.known
        excused = result.status == "pass" or (result.status == "unsupported" and clause in IF_DECLARED)
        return bool(self.claimed) and not excused

    def _tier_status(self, tier: str) -> TierStatus:
        musts = {
            each: self.results[each].status for each in TIERS[tier].clauses if CLAUSES[each].level == "MUST"
        }
        missed = {clause for clause, status in musts.items() if status != "pass"}
        statuses = set(musts.values())
        if "fail" in statuses:
            return "fail"
        if statuses == {"unsupported"}:
            return "unsupported"
        # An engine with a few optional features has not got them all.
        excused = tier != "optional" and missed <= IF_DECLARED and "unexercised" not in statuses
        return "pass" if not missed or excused else "partial"

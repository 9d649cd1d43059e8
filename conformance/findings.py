"""Findings: one for each cause, each with its file."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from attrs import define, field
from xxhash import xxh3_64_hexdigest

from ..simulator.target import Target
from ..spec.clauses import CLAUSES, Level
from ..spec.program import count_nodes
from .causes import Cause
from .files import Reproduction, write_file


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


def write_finding(out: Path, reproduction: Reproduction) -> Path:
    path = _path_for(out, reproduction)
    write_file(path, reproduction)
    return path


def _path_for(out: Path, reproduction: Reproduction) -> Path:
    # Named by its content, so that no finding can overwrite a different one.
    return out / f"{reproduction.clause}-{xxh3_64_hexdigest(repr(reproduction).encode())[:10]}.json"


@define
class Grouping:
    out: Path | None = None
    findings: list[Finding] = field(factory=list[Finding])
    # When we made each file. One that another run has written too is not ours to remove.
    _created: dict[Path, int] = field(factory=dict[Path, int], init=False)

    def explaining(self, hit: Cause) -> Finding | None:
        for finding in self.findings:
            if any(cause.explains(hit) for cause in (finding.cause, *finding.variants)):
                return finding
        return None

    def add(self, cause: Cause, reproduction: Reproduction) -> Finding:
        """The finding that this shrunk case belongs to, which may be a new one."""
        if known := self.explaining(cause):
            return known
        known = next((each for each in self.findings if each.cause.covers(cause)), None)
        if known and (known.accepted or not cause.explains(known.cause)):
            known.variants[cause] = reproduction
            return known
        finding = Finding(cause, reproduction, reproduction.seed)
        if self.out:
            existed = _path_for(self.out, reproduction).exists()
            finding.file = write_finding(self.out, reproduction)
            if not existed:
                self._created[finding.file] = finding.file.stat().st_mtime_ns
        # A case that needs less than a known one shows that the known one was not shrunk all the way.
        for wider in [each for each in self.findings if cause.covers(each.cause) and not each.accepted]:
            self._absorb(finding, wider)
        self.findings.append(finding)
        return finding

    def _absorb(self, finding: Finding, wider: Finding) -> None:
        self.findings.remove(wider)
        finding.hits += wider.hits
        # The seed that is shown has to break the clause that is shown.
        if wider.clause == finding.clause:
            finding.seed = min(
                (seed for seed in (finding.seed, wider.seed) if seed is not None), default=None
            )
        variants = {wider.cause: wider.reproduction} | wider.variants
        finding.variants |= {
            cause: each for cause, each in variants.items() if not finding.cause.explains(cause)
        }
        with suppress(FileNotFoundError):
            if wider.file and wider.file.stat().st_mtime_ns == self._created.get(wider.file):
                wider.file.unlink()

"""What an exploration returns."""

import shlex
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from attrs import Factory, define, evolve

from ...simulator.application.schedule import Case
from ...spec.clauses import Level
from .account import WIDTH
from .problems import Problem


@define(eq=False)
class GraphFinding:
    problem: Problem
    # Shrunk.
    case: Case
    seed: int
    # How many nodes run in the shrunk case.
    nodes: int
    account: str
    hits: int = 1
    file: Path | None = None

    @property
    def clause(self) -> str:
        return self.problem.clause

    @property
    def level(self) -> Level:
        return self.problem.level

    @property
    def blame(self) -> Literal["graph", "engine"]:
        return self.problem.blame

    @property
    def message(self) -> str:
        return self.problem.message

    @property
    def heading(self) -> str:
        whose = ", a fault of the engine" if self.blame == "engine" else ""
        return f"{self.level} {self.clause}{whose}"

    def __str__(self) -> str:
        return f"{self.heading}\n{textwrap.indent(self.account, '  ')}"

    def __repr__(self) -> str:
        return f"<{self.heading}: {self.message}>"


@define(repr=False)
class Exploration:
    engine: str
    versions: dict[str, str]
    seed: int
    fail_on_engine: bool = False
    # Those of the search. Runs that only confirm or shrink a finding are not counted.
    runs: int = 0
    tasks: int = 0
    seconds: float = 0.0
    digest: str = ""
    findings: list[GraphFinding] = Factory(list[GraphFinding])
    covered: list[str] = Factory(list[str])
    not_covered: list[str] = Factory(list[str])
    # Those of the runs that say nothing, as when a request was not in the recording.
    runs_not_covered: int = 0
    notes: list[str] = Factory(list[str])
    # Stopped by Ctrl-C. All else still describes the runs that were made.
    interrupted: bool = False
    # Moves of a replayed file whose gate never came up.
    unmatched: int = 0
    # The arguments that the findings' files do not hold, and that a replay must be given again.
    withheld: tuple[str, ...] = ()

    @property
    def failures(self) -> list[GraphFinding]:
        musts = [finding for finding in self.findings if finding.level == "MUST"]
        return [finding for finding in musts if finding.blame == "graph" or self.fail_on_engine]

    @property
    def failed(self) -> bool:
        return bool(self.failures)

    def assert_ok(self) -> None:
        __tracebackhide__ = True
        if self.failed:
            raise AssertionError(f"\n{self}")

    def scrub(self, scrub: Callable[[str], str]) -> None:
        self.not_covered = [*map(scrub, self.not_covered)]
        for finding in self.findings:
            problem = finding.problem
            finding.account = scrub(finding.account)
            finding.problem = evolve(
                problem,
                message=scrub(problem.message),
                evidence=tuple((label, scrub(text)) for label, text in problem.evidence),
                traceback=scrub(problem.traceback),
            )

    def coverage(self) -> str:
        parts = (("Covered", self.covered), ("Not covered", self.not_covered), ("Notes", self.notes))
        return "\n".join(
            line
            for title, items in parts
            if items
            for line in (
                f"{title}:",
                *(
                    textwrap.fill(item, WIDTH, initial_indent="  - ", subsequent_indent="    ")
                    for item in items
                ),
            )
        )

    def totals(self) -> str:
        counts = {"MUST": 0, "SHOULD": 0, "engine": 0}
        for finding in self.findings:
            counts[finding.level if finding.blame == "graph" else "engine"] += 1
        verdict = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "no"
        lead = "Interrupted after " if self.interrupted else ""
        blank = f" ({self.runs_not_covered:,} not covered)" if self.runs_not_covered else ""
        work = f"{self.runs:,} run{'s' * (self.runs != 1)}{blank}, {self.tasks:,} tasks, {self.seconds:.1f} s"
        return f"{lead}{work}, seed {self.seed}: {verdict} finding{'s' * (len(self.findings) != 1)}."

    def __str__(self) -> str:
        told = [
            f"{each}\n  Kept in {shlex.quote(str(each.file))}" if each.file else str(each)
            for each in self.findings
        ]
        return "\n\n".join(filter(None, [*told, self.coverage(), self.totals()]))

    def __repr__(self) -> str:
        return f"<Exploration: {self.totals()} {self.findings}>"

"""Runs one seed or one reproduction file again."""

from pathlib import Path

from attrs import define

from ..simulator.caller import simulate
from ..simulator.schedulers.replay import ReplayScheduler
from ..simulator.target import Target
from ..simulator.targets.reference import ReferenceTarget
from ..spec.errors import BadInput
from ..spec.features import features_of
from ..spec.program import Program
from ..spec.schedule import Case
from ..spec.trace import Trace
from .engines import find_engine, is_built_in
from .files import Reproduction, read_reproduction
from .findings import versions_of
from .fuzzing import StrPath, check_options, load_graph
from .judge import Verdict, judge
from .seeds import Search, require_support, run_seed
from .violation import Violation


@define
class Replay:
    # The seed or the file, as it was given.
    source: str
    engine: str
    target: Target
    # With the whole schedule for a seed, and only the departures from the default order for a file.
    case: Case
    # None if the engine lacks a feature that the file needs.
    verdict: Verdict | None
    reproduction: Reproduction | None = None
    unsupported: frozenset[str] = frozenset()
    # Moves of the file's schedule whose gate never came up.
    unmatched: int = 0

    @property
    def violations(self) -> list[Violation]:
        return self.verdict.violations if self.verdict else []

    @property
    def failed(self) -> bool:
        return any(violation.level == "MUST" for violation in self.violations)

    @property
    def digest(self) -> str | None:
        return self.verdict.trace.digest() if self.verdict else None

    @property
    def versions(self) -> dict[str, str]:
        return versions_of(self.target)

    def main_violation(self) -> Violation | None:
        """The one that the file is about, or else the last, which is the one that derailed the run."""
        filed = self.reproduction and (self.reproduction.clause, self.reproduction.symptom)
        ranked = sorted(
            self.violations, key=lambda each: ((each.clause, each.symptom) == filed, each.level == "MUST")
        )
        return ranked[-1] if ranked else None

    def good_run(self) -> Trace:
        """The run to show beside this one: the twin it differs from, or else the reference engine's."""
        assert self.verdict is not None
        violation = self.main_violation()
        if self.verdict.twin and violation is self.violations[-1]:
            return self.verdict.twin
        reference = ReferenceTarget(
            profile=self.target.profile.keeping(violation.clause if violation else "")
        )
        return simulate(reference, self.case.scenario, ReplayScheduler(self.verdict.trace.moves))


def replay(
    source: int | StrPath,
    *,
    engine: str | None = None,
    graph: Program | StrPath | None = None,
    use_reference: bool = True,
) -> Replay:
    """A seed needs the `engine` and `graph` that it was fuzzed with. A file names its own engine."""
    if isinstance(source, int):
        return _replay_seed(source, Search(engine or "reference", load_graph(graph), use_reference))
    if graph is not None:
        raise BadInput(f"{source} holds its own graph, so a graph can only be given with a seed")
    reproduction = read_reproduction(Path(source))
    if engine is None and not is_built_in(reproduction.engine):
        raise BadInput(
            f"{source} was found on {reproduction.engine!r}, and a file may not choose code to run; "
            "if you trust that, give it again with --engine"
        )
    engine = engine or reproduction.engine
    target, case = find_engine(engine), reproduction.case
    if missing := features_of(case.scenario, case.schedule) - target.features:
        return Replay(str(source), engine, target, case, None, reproduction, missing)
    scheduler = ReplayScheduler(case.schedule)
    verdict = judge(target, case.scenario, scheduler, use_reference=use_reference)
    return Replay(
        str(source), engine, target, case, verdict, reproduction, unmatched=scheduler.count_unmatched()
    )


def _replay_seed(seed: int, search: Search) -> Replay:
    check_options(seed)
    target = find_engine(search.engine)
    if search.program:
        require_support(target, search.program)
    verdict = run_seed(target, search, seed)
    return Replay(
        str(seed), search.engine, target, Case(verdict.trace.scenario, tuple(verdict.trace.moves)), verdict
    )

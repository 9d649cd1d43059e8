"""The search loop."""

import gc
import secrets
import time
from collections.abc import Callable, Generator
from contextlib import closing, contextmanager
from itertools import count, islice
from os import PathLike
from pathlib import Path

from attrs import define, field
from xxhash import xxh3_64

from ..spec.errors import BadInput
from ..spec.program import Program
from ..spec.validation import validate_program
from .causes import Cause
from .engines import find_engine
from .files import FORMAT, Baseline, Reproduction, prepare_folder, read_baseline, read_graph, write_file
from .findings import Finding, Grouping, versions_of
from .seeds import Search, require_support
from .triage import Triage
from .workers import Lost, run_seeds

DEFAULT_RUNS = 1_000
StrPath = str | PathLike[str]


@define
class Report:
    engine: str
    versions: dict[str, str]
    first_seed: int
    runs: int = 0
    # Node executions, those of twins included.
    tasks: int = 0
    seconds: float = 0.0
    digest: str = ""
    findings: list[Finding] = field(factory=list[Finding])
    # Findings of the baseline that no longer reproduce.
    fixed: list[Reproduction] = field(factory=list[Reproduction])
    # Those that could not be tried, as they are for another engine or need what this search lacks.
    untried: list[Reproduction] = field(factory=list[Reproduction])
    # Seeds that were not judged, since a worker died or hung on them.
    lost: list[Lost] = field(factory=list[Lost])
    # Stopped by Ctrl-C. All else still describes the seeds that were run.
    interrupted: bool = False
    # The hit that is being shrunk and the runs spent on it, for progress displays.
    shrinking: tuple[Cause, int] | None = None

    @property
    def failed(self) -> bool:
        return any(finding.level == "MUST" and not finding.accepted for finding in self.findings)


def fuzz(
    engine: str = "reference",
    *,
    graph: Program | StrPath | None = None,
    seed: int | None = None,
    runs: int | None = None,
    seconds: float | None = None,
    jobs: int | None = None,
    shard: tuple[int, int] = (1, 1),
    out: StrPath | None = None,
    baseline: StrPath | None = None,
    accept: bool = False,
    use_reference: bool = True,
    on_progress: Callable[[Report], None] = lambda _: None,
) -> Report:
    """Try seeds `seed`, `seed + 1` and so on, for `runs` seeds or for `seconds`.

    Shard `(i, n)` takes every nth of those seeds, from the ith. Reproduction files are written to
    `out`. With `accept`, the `baseline` file is rewritten to hold all findings that reproduce,
    and those that could not be tried.
    """
    check_options(seed, runs, seconds, jobs, shard, baseline, accept)
    began = time.perf_counter()
    target = find_engine(engine)
    search = Search(engine, load_graph(graph), use_reference)
    if search.program:
        require_support(target, search.program)
    known = prepare_files(out, baseline, accept)
    report = Report(engine, versions_of(target), secrets.randbelow(10**9) if seed is None else seed)

    def on_shrink(hit: Cause, spent: int) -> None:
        report.shrinking = hit, spent
        on_progress(report)

    triage = Triage(target, search, Grouping(Path(out) if out else None, report.findings), on_shrink)
    for each in known:
        if not triage.can_try(each):
            report.untried.append(each)
        elif not triage.accept(each):
            report.fixed.append(each)
    limit = DEFAULT_RUNS if runs is None and seconds is None else runs
    seeds = islice(count(report.first_seed), shard[0] - 1, limit, shard[1])
    digest = xxh3_64()
    try:
        with rare_collections(), closing(run_seeds(target, search, seeds, jobs, triage.is_new)) as outcomes:
            for result, shrunk in outcomes:
                if isinstance(result, Lost):
                    report.lost.append(result)
                else:
                    for hit in result.hits:
                        triage.take(result.seed, hit, shrunk.get(hit))
                    digest.update(result.digest.encode())
                    report.tasks += result.tasks
                report.runs += 1
                report.seconds, report.shrinking = time.perf_counter() - began, None
                on_progress(report)
                if seconds is not None and report.seconds >= seconds:
                    break
    except KeyboardInterrupt:
        report.interrupted = True
    report.digest, report.shrinking = digest.hexdigest(), None
    if accept and baseline:
        accept_all(report, Path(baseline))
    return report


@contextmanager
def rare_collections() -> Generator[None]:
    """A run's objects nearly all die with it, so the collector's usual pace only wastes time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(20_000, 100, 50)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def load_graph(graph: Program | StrPath | None) -> Program | None:
    if isinstance(graph, Program):
        validate_program(graph)
        return graph
    return None if graph is None else read_graph(Path(graph))


def prepare_files(out: StrPath | None, baseline: StrPath | None, accept: bool) -> tuple[Reproduction, ...]:
    """Makes sure that what a search will write can be written, and gives what the baseline holds."""
    for folder in ([Path(out)] if out else []) + ([Path(baseline).parent] if accept and baseline else []):
        prepare_folder(folder)
    is_read = baseline and (not accept or Path(baseline).exists())
    return read_baseline(Path(baseline)).accepted if baseline and is_read else ()


def accept_all(report: Report, path: Path) -> None:
    found = [
        each for finding in report.findings for each in (finding.reproduction, *finding.variants.values())
    ]
    write_file(path, Baseline(FORMAT, (*report.untried, *found)))
    for finding in report.findings:
        finding.accepted = True


def check_options(
    seed: int | None = None,
    runs: int | None = None,
    seconds: float | None = None,
    jobs: int | None = None,
    shard: tuple[int, int] = (1, 1),
    baseline: StrPath | None = None,
    accept: bool = False,
) -> None:
    rules = (
        (runs is None or seconds is None, "give a number of runs or a time, not both"),
        (seed is None or 0 <= seed < 2**63, "the seed must be from 0 to 2**63 - 1"),
        (runs is None or 0 < runs < 2**63, "the number of runs must be positive"),
        (seconds is None or seconds > 0, "the time must be positive"),
        (jobs is None or 0 < jobs <= 1024, "the number of jobs must be from 1 to 1024"),
        (1 <= shard[0] <= shard[1] < 2**31, "a shard is I/N, with I from 1 to N"),
        (
            shard[1] == 1 or seed is not None,
            "shards must be given the same seed, or they would not fit together",
        ),
        (baseline is not None or not accept, "accepting findings needs a baseline file to write"),
    )
    for holds, rule in rules:
        if not holds:
            raise BadInput(rule)

"""Runs the cases and the seeds, shrinks what failed, and fills in the certificate."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from xxhash import xxh3_64

from ...spec.clauses import CLAUSES
from ...spec.errors import BadInput
from ..cases import CASES, cases_for
from ..files import Reproduction
from ..findings import versions_of, write_finding
from ..fuzzing import StrPath, accept_all, check_options, prepare_files, rare_collections
from ..pool import count_cores
from .certificate import Certificate
from .crew import Crew, hire
from .evidence import Evidence
from .savers import open_saver_subjects
from .subjects import Subject, engine_subject
from .tiers import find_tiers
from .trials import Hit, Trial, try_case, try_seed

DEFAULT_RUNS = 1_000
# For each interface of the saver. Its calls do real I/O.
DEFAULT_SAVER_RUNS = 300
# Runs that a worker is given at a time. Fewer seeds than a few blocks are not worth a worker.
_BLOCK = 25
_SEEDS_AT_A_TIME = 400 * _BLOCK


def certify(
    engine: str,
    *,
    saver: str | None = None,
    tiers: Iterable[str] = (),
    baseline: StrPath | None = None,
    accept: bool = False,
    seed: int = 0,
    runs: int | None = None,
    jobs: int | None = None,
    out: StrPath | None = None,
    on_progress: Callable[[Certificate], None] = lambda _: None,
) -> Certificate:
    """Run every directed case that applies, and `runs` seeds from `seed`.

    With `saver`, a TARGET, that checkpointer is certified under LangGraph. With `tiers`, those must be
    reached, and the others cannot fail the certificate. Reproduction files are written to `out`. With
    `accept`, the `baseline` file is rewritten to hold all failures.
    """
    began, claimed = time.perf_counter(), find_tiers(tiers)
    count = runs if runs is not None else DEFAULT_RUNS if saver is None else DEFAULT_SAVER_RUNS
    if count < 0:
        raise BadInput("the number of runs cannot be negative")
    check_options(seed, count or None, jobs=jobs, baseline=baseline, accept=accept)
    known = prepare_files(out, baseline, accept)
    with rare_collections(), ExitStack() as stack:
        if saver is None:
            subjects = [engine_subject(engine)]
            workers = jobs or max(1, min(count_cores(), count // (4 * _BLOCK)))
        else:
            # Processes that shared one store would only wait for each other's locks.
            subjects, workers = stack.enter_context(open_saver_subjects(engine, saver)), 1
        target = subjects[0].target
        certificate = Certificate(
            engine,
            versions_of(target),
            seed,
            profile=target.profile,
            features=Counter({feature: 0 for each in subjects for feature in sorted(each.target.features)}),
            saver=saver,
            interfaces=tuple(subject.target.name for subject in subjects) if saver else (),
            claimed=claimed,
            untried=[each for each in known if all(each.engine != subject.engine for subject in subjects)],
        )
        tally = _Tally(certificate, stack.enter_context(hire(workers)), on_progress)
        for subject in subjects:
            tally.run(subject, range(seed, seed + count), known, thorough=accept)
    certificate.findings.sort(key=lambda finding: list(CLAUSES).index(finding.clause))
    for finding in certificate.findings:
        finding.blame = "engine" if saver is None else "saver"
        finding.file = write_finding(Path(out), finding.reproduction) if out else None
        certificate.results[finding.clause].findings.append(finding)
    if accept and baseline:
        accept_all(certificate, Path(baseline))
    certificate.seconds = time.perf_counter() - began
    return certificate


class _Tally:
    """Takes trials in a fixed order, so that nothing depends on how they were spread over workers."""

    def __init__(
        self, certificate: Certificate, crew: Crew, on_progress: Callable[[Certificate], None]
    ) -> None:
        self.certificate = certificate
        self.crew = crew
        self.on_progress = on_progress
        self.digest = xxh3_64()

    def run(self, subject: Subject, seeds: range, known: Sequence[Reproduction], *, thorough: bool) -> None:
        certificate, evidence = self.certificate, Evidence(subject, self.crew, thorough)
        ours = (each for each in known if each.engine == subject.engine)
        certificate.fixed += [each for each in ours if not evidence.accept(each)]
        evidence.take(list(self._run_cases(subject)))
        for start in range(0, len(seeds), _SEEDS_AT_A_TIME):
            evidence.take(list(self._run_seeds(subject, seeds[start : start + _SEEDS_AT_A_TIME])))
        certificate.findings += evidence.findings
        certificate.digest = self.digest.hexdigest()

    def _run_cases(self, subject: Subject) -> Iterator[Hit]:
        cases, results = cases_for(subject.target), self.certificate.results
        for directed in cases:
            results[directed.clause].supported = True
        for trial in self.crew.map(try_case, subject, list(map(CASES.index, cases)), _BLOCK):
            self.certificate.cases += 1
            for clause in trial.exercised:
                results[clause].cases += 1
            yield from self._take(trial)

    def _run_seeds(self, subject: Subject, seeds: range) -> Iterator[Hit]:
        for trial in self.crew.map(try_seed, subject, seeds, _BLOCK):
            self.certificate.runs += 1
            for clause in trial.exercised:
                self.certificate.results[clause].seeds += 1
            yield from self._take(trial)

    def _take(self, trial: Trial) -> tuple[Hit, ...]:
        certificate = self.certificate
        self.digest.update(trial.digest.encode())
        certificate.tasks += trial.tasks
        certificate.engine_faults += trial.engine_fault
        certificate.features.update(trial.features & certificate.features.keys())
        for clause in {hit.cause.clause for hit in trial.hits}:
            certificate.results[clause].broken += 1
        self.on_progress(certificate)
        return trial.hits

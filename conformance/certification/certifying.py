"""Runs the cases and the seeds, shrinks what failed, and fills in the certificate."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from xxhash import xxh3_64, xxh3_64_hexdigest

from ...spec.clauses import CLAUSES
from ...spec.errors import BadInput
from ..cases import CASES, cases_for
from ..causes import cause_of
from ..files import FORMAT, Baseline, Reproduction, prepare_folder, read_baseline, write_file
from ..findings import Finding, versions_of
from ..fuzzing import StrPath
from ..pool import count_cores
from .certificate import Certificate
from .crew import Crew, hire
from .evidence import recheck, reproduce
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

# A way to break a clause: the engine, the clause and the symptom.
_Way = tuple[str, str, str]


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
    _check_options(seed, count, jobs)
    if accept and not baseline:
        raise BadInput("accepting failures needs a baseline file to write")
    for folder in ([Path(out)] if out else []) + ([Path(baseline).parent] if accept and baseline else []):
        prepare_folder(folder)
    exists = baseline and (not accept or Path(baseline).exists())
    known = read_baseline(Path(baseline)).accepted if baseline and exists else ()
    with ExitStack() as stack:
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
        )
        tally = _Tally(certificate, stack.enter_context(hire(workers)), on_progress)
        for subject in subjects:
            tally.take_baseline(subject, known)
            tally.run(subject, range(seed, seed + count))
        for subject in subjects:
            tally.explain(subject)
    _finish(certificate, Path(out) if out else None)
    ours = {subject.engine for subject in subjects}
    certificate.untried = [each for each in known if each.engine not in ours]
    if accept and baseline:
        _accept_all(certificate, Path(baseline), certificate.untried)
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
        self.first_hits: dict[_Way, Hit] = {}
        self.hits = Counter[_Way]()
        self.accepted: dict[_Way, list[Reproduction]] = {}

    def take_baseline(self, subject: Subject, known: Sequence[Reproduction]) -> None:
        """A failure that no longer happens excuses nothing."""
        for entry in known:
            if entry.engine != subject.engine:
                continue
            if current := recheck(subject, entry):
                self.accepted.setdefault((subject.engine, entry.clause, entry.symptom), []).append(current)
            else:
                self.certificate.fixed.append(entry)

    def run(self, subject: Subject, seeds: range) -> None:
        certificate, results = self.certificate, self.certificate.results
        cases = cases_for(subject.target)
        for directed in cases:
            results[directed.clause].supported = True
        for trial in self.crew.map(try_case, subject, list(map(CASES.index, cases)), _BLOCK):
            certificate.cases += 1
            for clause in trial.exercised:
                results[clause].cases += 1
            self._take(subject, trial)
        for start in range(0, len(seeds), _SEEDS_AT_A_TIME):
            for trial in self.crew.map(try_seed, subject, seeds[start : start + _SEEDS_AT_A_TIME], _BLOCK):
                certificate.runs += 1
                for clause in trial.exercised:
                    results[clause].seeds += 1
                self._take(subject, trial)
        certificate.digest = self.digest.hexdigest()

    def explain(self, subject: Subject) -> None:
        """Make a finding of each way in which a clause was broken."""
        for way, entries in self.accepted.items():
            for entry in entries if way[0] == subject.engine else ():
                self._add(way, entry).accepted = True
        new = [way for way in self.first_hits if way[0] == subject.engine and way not in self.accepted]
        shrunk = self.crew.map(reproduce, subject, [self.first_hits[way] for way in new])
        for way, reproduction in zip(new, shrunk, strict=True):
            self._add(way, reproduction)

    def _take(self, subject: Subject, trial: Trial) -> None:
        certificate = self.certificate
        self.digest.update(trial.digest.encode())
        certificate.tasks += trial.tasks
        certificate.engine_faults += trial.engine_fault
        certificate.features.update(trial.features & certificate.features.keys())
        for clause in {hit.clause for hit in trial.hits}:
            certificate.results[clause].broken += 1
        for hit in trial.hits:
            way = subject.engine, hit.clause, hit.symptom
            self.first_hits.setdefault(way, hit)
            self.hits[way] += 1
        self.on_progress(certificate)

    def _add(self, way: _Way, reproduction: Reproduction) -> Finding:
        certificate, first = self.certificate, self.first_hits.get(way)
        finding = Finding(
            cause_of(reproduction.clause, reproduction.symptom, reproduction.case),
            reproduction,
            first.seed if first else None,
            self.hits.pop(way, 0),
            blame="engine" if certificate.saver is None else "saver",
        )
        certificate.findings.append(finding)
        certificate.results[finding.clause].findings.append(finding)
        self.on_progress(certificate)
        return finding


def _finish(certificate: Certificate, out: Path | None) -> None:
    certificate.findings.sort(key=lambda finding: list(CLAUSES).index(finding.clause))
    if out is None:
        return
    for finding in certificate.findings:
        finding.file = (
            out / f"{finding.clause}-{xxh3_64_hexdigest(repr(finding.reproduction).encode())[:10]}.json"
        )
        write_file(finding.file, finding.reproduction)


def _check_options(seed: int, runs: int, jobs: int | None) -> None:
    if runs < 0:
        raise BadInput("the number of runs cannot be negative")
    if not 0 <= seed < 2**63 - runs:
        raise BadInput("every seed must be from 0 to 2**63 - 1")
    if jobs is not None and not 0 < jobs <= 1024:
        raise BadInput("the number of jobs must be from 1 to 1024")


def _accept_all(certificate: Certificate, path: Path, others: list[Reproduction]) -> None:
    write_file(path, Baseline(FORMAT, (*others, *(each.reproduction for each in certificate.findings))))
    for finding in certificate.findings:
        finding.accepted = True

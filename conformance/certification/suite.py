"""One pytest test for each clause, from one certification."""

import pickle
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from ...spec.clauses import CLAUSES
from ...spec.errors import BadInput, HarnessError
from ..fuzzing import StrPath
from .certificate import Certificate
from .certifying import certify
from .tiers import TIER_OF, find_tiers

# An error stands in for the certificate, so that it is not met anew for each clause.
_Outcome = Certificate | BadInput | HarnessError


def clause_tests(
    engine: str,
    *,
    saver: str | None = None,
    tiers: Iterable[str] = (),
    baseline: StrPath | None = None,
    seed: int = 0,
    runs: int | None = None,
    jobs: int | None = None,
    out: StrPath | None = "findings",
) -> Callable[..., None]:
    """A test function, to be given a name that starts with `test`. The options are those of `certify`."""
    import pytest

    claimed = find_tiers(tiers)
    run = partial(
        certify,
        engine,
        saver=saver,
        tiers=claimed,
        baseline=baseline,
        seed=seed,
        runs=runs,
        jobs=jobs,
        out=out,
    )
    outcomes: list[_Outcome] = []

    @pytest.mark.parametrize("clause", [each for each in CLAUSES if not claimed or TIER_OF[each] in claimed])
    def test_clause(clause: str, tmp_path_factory: pytest.TempPathFactory, request: Any) -> None:
        if not outcomes:
            shared = hasattr(request.config, "workerinput")
            key = xxh3_64_hexdigest(repr((run.args, run.keywords)).encode())
            file = tmp_path_factory.getbasetemp().parent / f"certificate-{key}"
            outcomes.append(_once_for_all_workers(run, file) if shared else _attempt(run))
        if not isinstance(certificate := outcomes[0], Certificate):
            pytest.fail(f"nothing was certified: {certificate}", pytrace=False)
        request.node.user_properties.append(("exercised", certificate.results[clause].exercised))
        _report(certificate, clause)

    return test_clause


def _attempt(run: Callable[[], Certificate]) -> _Outcome:
    try:
        return run()
    except (BadInput, HarnessError) as error:
        return error


def _once_for_all_workers(run: Callable[[], Certificate], file: Path) -> _Outcome:
    """The file is in the private folder that pytest makes anew for each session."""
    from filelock import FileLock

    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            file.write_bytes(pickle.dumps(_attempt(run)))
        return pickle.loads(file.read_bytes())


def _report(certificate: Certificate, clause: str) -> None:
    import pytest

    result = certificate.results[clause]
    for entry in certificate.fixed:
        if entry.clause == clause:
            warnings.warn(f"unexpected pass: {clause} ({entry.symptom}) is in the baseline", stacklevel=1)
    if result.status == "pass":
        return
    lines = [f"{clause}: {result.status}"]
    if result.findings:
        lines = [f"{CLAUSES[clause].level} {clause}: {CLAUSES[clause].rule}"]
        for finding in sorted(result.findings, key=lambda finding: finding.accepted):
            lines += filter(None, (finding.reproduction.message, certificate.replay_command(finding)))
    if certificate.counts_against(clause):
        pytest.fail("\n".join(lines), pytrace=False)
    (pytest.xfail if result.findings else pytest.skip)("\n".join(lines))

"""Whether `certify`, at its defaults, fails each mutant under the clause that the mutant names.

    python benchmarks/certify_mutants.py [NAME ...] [--quick] [--jobs N]

Exits with 1 if a mutant is missed.
"""

import argparse
import sys

from pregelsim.conformance import Certificate, certify
from pregelsim.conformance.certification import DEFAULT_RUNS
from pregelsim.conformance.mutants import MUTANTS
from pregelsim.spec.clauses import CLAUSES


def certify_mutant(name: str, blocks: tuple[int, ...], jobs: int | None) -> Certificate:
    """No run depends on another, so what a part of the default block catches, the whole catches too."""
    for runs in blocks:
        certificate = certify(f"mutant:{name}", runs=runs, jobs=jobs)
        if certificate.clauses[MUTANTS[name].clause] == "fail":
            break
    return certificate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the mutants to certify (default: all)")
    parser.add_argument("--quick", action="store_true", help="run only as many of the seeds as it takes")
    parser.add_argument("--jobs", type=int, help="worker processes (default: all cores)")
    options = parser.parse_args()
    names: list[str] = options.names or list(MUTANTS)
    if unknown := [name for name in names if name not in MUTANTS]:
        parser.error(f"there is no mutant {unknown[0]!r}")
    blocks = (0, 100, 500, DEFAULT_RUNS) if options.quick else (DEFAULT_RUNS,)
    print(f"{'mutant':<38} {'clause':<29} {'result':<12} broken  tested  first by")
    caught = by_case = 0
    for name in names:
        clause = MUTANTS[name].clause
        result = certify_mutant(name, blocks, options.jobs).results[clause]
        seeds = [finding.seed for finding in result.findings]
        first = "a case" if None in seeds else f"seed {min(seeds)}" if seeds else "-"
        caught, by_case = caught + (result.status == "fail"), by_case + (None in seeds)
        counts = f"{result.broken:>6}  {result.exercised:>6}"
        print(f"{name:<38} {clause:<29} {result.status:<12} {counts}  {first}", flush=True)
    covered = {MUTANTS[name].clause for name in names}
    print(f"\n{caught} of {len(names)} caught, {by_case} of them by a directed case")
    print(f"{len(covered)} of {len(CLAUSES)} clauses have one of these mutants")
    return int(caught < len(names))


if __name__ == "__main__":
    sys.exit(main())

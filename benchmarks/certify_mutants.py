"""Whether `certify`, at its defaults, fails each mutant under the clause that the mutant names.

    python benchmarks/certify_mutants.py [NAME ...] [--runs N] [--jobs N]

Exits with 1 if a mutant is missed.
"""

import argparse
import sys

from pregelsim.conformance import certify
from pregelsim.conformance.mutants import MUTANTS
from pregelsim.spec.clauses import CLAUSES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the mutants to certify (default: all)")
    parser.add_argument("--runs", type=int, help="seeds (default: that of certify)")
    parser.add_argument("--jobs", type=int, help="worker processes (default: all cores)")
    options = parser.parse_args()
    names: list[str] = options.names or list(MUTANTS)
    if unknown := [name for name in names if name not in MUTANTS]:
        parser.error(f"there is no mutant {unknown[0]!r}")
    print(f"{'mutant':<38} {'clause':<29} {'result':<12} broken  tested  first by")
    caught = by_case = 0
    for name in names:
        clause = MUTANTS[name].clause
        result = certify(f"mutant:{name}", runs=options.runs, jobs=options.jobs).results[clause]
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

"""Checks that the same seeds give the same digest in fresh processes, across hash seeds and Pythons.

    python benchmarks/determinism.py [--runs N] [PYTHON ...]

A PYTHON is a version or a path, as uv takes them. Exits with 1 if two digests differ.
"""

import argparse
import subprocess
import sys

from installs import python_with

ENGINES = ("reference", "langgraph", "langgraph-sync")
# The digest of `fuzz`, without the time that shrinking would take. Failing runs count like any other.
PROGRAM = """
import sys
from xxhash import xxh3_64
from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.seeds import Search, run_seed

engine, runs = sys.argv[1], int(sys.argv[2])
target, digest, failing, crashing = find_engine(engine), xxh3_64(), 0, 0
for seed in range(runs):
    verdict = run_seed(target, Search(engine), seed)
    digest.update(verdict.trace.digest().encode())
    failing += bool(verdict.violations)
    crashing += any(move.action == "crash" for move in verdict.trace.moves)
print(f"{digest.hexdigest()}, {failing} failing runs, {crashing} with a crash")
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pythons", nargs="*", default=["3.11", "3.12", "3.13"], metavar="PYTHON")
    parser.add_argument("--runs", type=int, default=1_000)
    options = parser.parse_args()
    agree = True
    for engine in ENGINES:
        results: set[str] = set()
        for hash_seed, python in enumerate(options.pythons, 1):
            command = ["env", f"PYTHONHASHSEED={hash_seed}", *python_with(python=python), "-c", PROGRAM]
            result = subprocess.check_output([*command, engine, str(options.runs)], text=True).strip()
            print(f"{engine:<15} Python {python}, hash seed {hash_seed}: {result}", flush=True)
            results.add(result)
        agree &= len(results) == 1
    print("The digests agree." if agree else "THE DIGESTS DIFFER.")
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())

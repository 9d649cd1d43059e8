"""The share of engine/'s branches that seeds alone reach, with no directed case.

    python benchmarks/engine_coverage.py [--runs N]

A fifth of the seeds run under the profile that LangGraph declares, as they do when it is the engine
that the reference is compared with.
"""

import argparse
from pathlib import Path

from coverage import Coverage

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--runs", type=int, default=5_000)
runs = parser.parse_args().runs

engine = Path(__file__).resolve().parent.parent / "engine"
coverage = Coverage(data_file=None, branch=True, include=[f"{engine}/*"], config_file=False)
with coverage.collect():
    from pregelsim.conformance.engines import find_engine
    from pregelsim.conformance.seeds import Search, run_seed
    from pregelsim.simulator.targets.reference import ReferenceTarget

    targets = [ReferenceTarget()] * 4 + [ReferenceTarget(profile=find_engine("langgraph").profile)]
    for seed in range(runs):
        run_seed(targets[seed % len(targets)], Search("reference"), seed)
coverage.report(show_missing=True, precision=1)
numbers = [coverage.branch_stats(str(file)).values() for file in engine.glob("*.py")]
total, taken = map(sum, zip(*(pair for each in numbers for pair in each), strict=True))
print(f"\n{taken} of {total} branches ({taken / total:.1%}) in {runs:,} seeds")

"""What the stdio protocol costs: judged runs per CPU second, in this process and through an adapter.

    python benchmarks/stdio.py [--runs N]

CPU time counts the adapter's process too, and leaves out the time that it takes to start. The reference
makes the same runs both ways. The two LangGraphs differ in a few features, and so in some runs.
"""

import argparse
import gc
import os
import shlex
import sys

from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.seeds import Search, run_seed

SERVED = "exec:" + shlex.join([sys.executable, "-m", "pregelsim.simulator.targets.served_reference"])
PAIRS = {"reference": ("reference", SERVED), "LangGraph, LangGraph.js": ("langgraph", "langgraph-js")}


def spend(engine: str, runs: int) -> float:
    """CPU seconds. A child's are counted once it has ended, which it does with its target."""
    gc.collect()
    began = sum(os.times()[:4])
    target = find_engine(engine)
    # The reference is not compared with itself in this process, so no engine is compared with it.
    search = Search(engine, use_reference=False)
    for seed in range(runs):
        run_seed(target, search, seed)
    del target
    gc.collect()
    return sum(os.times()[:4]) - began


def measure(engine: str, runs: int) -> float:
    # Imports happen once, and would count against the first measure alone.
    spend(engine, 0)
    return runs / (spend(engine, runs) - spend(engine, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    runs: int = parser.parse_args().runs
    print(f"{'runs per CPU second':<26} in process  over stdio  ratio")
    for title, engines in PAIRS.items():
        near, far = (measure(engine, runs) for engine in engines)
        print(f"{title:<26} {near:>10.0f} {far:>11.0f} {far / near:>6.2f}", flush=True)


if __name__ == "__main__":
    main()

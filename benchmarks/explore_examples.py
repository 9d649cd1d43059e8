"""The applications in examples/apps: every twin over 1,000 runs, and the CPU time to find each race.

python benchmarks/explore_examples.py twins [NAME...]
python benchmarks/explore_examples.py races [NAME...]
"""

import contextlib
import json
import runpy
import statistics
import sys
import time
from pathlib import Path

from pregelsim.conformance import explore

APPS = Path(__file__).parents[1] / "examples" / "apps"
CATALOGUE = json.loads((APPS / "catalogue.json").read_text())
SEEDS = range(20)
DETANGLE_RUNS = 100
# The rest need a fault, or block in real locks, which detangle does not simulate.
RACES = {
    "support_agent": lambda state: state["messages"][-1].text,
    "research_send": lambda state: state["report"],
    "research_gather": lambda state: state["answers"],
    "inventory": lambda state: state["left"],
}


def twins(names):
    clean = True
    for name in names or CATALOGUE:
        report = explore(f"{APPS / name}.py:fixed", **CATALOGUE[name]["options"], runs=1_000)
        print(f"{name}: {report.totals()}", *report.findings, sep="\n", flush=True)
        clean &= not report.findings
    sys.exit(not clean)


def by_explore(target, name, seed):
    """Whole, that is with the finding confirmed, shrunk and told, as `--first` gives it."""
    return explore(target, **CATALOGUE[name]["options"], seed=seed, first=True).failed


def by_detangle(target, name, seed):
    """It is given the assertion that explore does without, and jitter enough to reorder the sleeps."""
    import detangle

    results = []

    async def test():
        graph = target if hasattr(target, "ainvoke") else target()
        results.append(RACES[name](await graph.ainvoke(CATALOGUE[name]["options"].get("input", {}))))
        assert results[-1] == results[0]

    with contextlib.suppress(detangle.BugFound):
        detangle.explore(test, runs=DETANGLE_RUNS, seed=seed, database=False, timer_jitter=0.5)
    return any(result != results[0] for result in results)


def races(names):
    for name in names or RACES:
        target, medians = runpy.run_path(str(APPS / f"{name}.py"))["buggy"], []
        for search in (by_explore, by_detangle):
            seconds, found = [], 0
            for seed in SEEDS:
                began = time.process_time()
                found += search(target, name, seed)
                seconds.append(time.process_time() - began)
                if seed == 2 and not found:
                    break
            medians.append(statistics.median(seconds) if found else float("inf"))
            print(
                f"{name}, {search.__name__}: {found} of {len(seconds)}, {medians[-1] * 1000:.0f} ms",
                flush=True,
            )
        print(f"{name}: {medians[1] / medians[0]:.1f}x")


if __name__ == "__main__":
    {"twins": twins, "races": races}[sys.argv[1]](sys.argv[2:])

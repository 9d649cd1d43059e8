"""How soon each mutant is caught, and how small and how fast its finding shrinks.

    python benchmarks/mutants.py [NAME ...] [--seed N] [--save FILE]
    python benchmarks/mutants.py [NAME ...] --stacked

Exits with 1 if a mutant is missed. The tests replay the findings in tests/conformance/mutants.json,
which --save brings up to date.
"""

import argparse
import sys
import time
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pregelsim.conformance.files import FORMAT, Baseline, Reproduction, read_baseline, write_file
from pregelsim.conformance.mutants import MUTANTS
from pregelsim.conformance.mutants.hunting import MAX_SEEDS, catch, told_apart
from pregelsim.simulator.caller import simulate
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.spec.trace import Called

ROW = "{:<38} {:<29} {:>6g} {:>6g} {:>6g} {:>13.2f}"


class Measure(NamedTuple):
    seeds: int
    nodes: int
    # Calls on the engine, those that recover from a fault included.
    calls: int
    shrink_seconds: float


def measure(name: str, first_seed: int) -> tuple[Measure, Reproduction] | None:
    caught = catch(name, range(first_seed, first_seed + MAX_SEEDS))
    if caught is None:
        return None
    began = time.process_time()
    finding = caught.shrunk()
    seconds = time.process_time() - began
    case = finding.reproduction.case
    trace = simulate(caught.target, case.scenario, ReplayScheduler(case.schedule))
    calls = sum(isinstance(event, Called) for event in trace.events)
    return Measure(caught.seed - first_seed + 1, finding.nodes, calls, seconds), finding.reproduction


def save(path: Path, found: list[Reproduction]) -> None:
    """The findings of mutants that were not measured stay as they are."""
    by_engine = {
        each.engine: each for each in (*(read_baseline(path).accepted if path.exists() else ()), *found)
    }
    engines = [f"mutant:{name}" for name in MUTANTS]
    write_file(path, Baseline(FORMAT, tuple(by_engine[each] for each in engines if each in by_engine)))


def measure_pairs(names: list[str]) -> int:
    """Of two bugs that break one clause, one often hides the other altogether, so a miss is no failure."""
    pairs = [pair for pair in combinations(names, 2) if len({MUTANTS[name].clause for name in pair}) == 1]
    both = 0
    for pair in pairs:
        found = told_apart(pair)
        both += len(found) == 2
        hits = [f"{name} ({found[name].hits if name in found else 'not reported'})" for name in pair]
        print(" + ".join(hits), flush=True)
    print(f"\nboth are reported for {both} of {len(pairs)} pairs, in {MAX_SEEDS} seeds")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the mutants to measure (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the shrunk findings in this baseline")
    parser.add_argument("--stacked", action="store_true", help="fuzz each pair that breaks one clause")
    options = parser.parse_args()
    names: list[str] = options.names or list(MUTANTS)
    if unknown := [name for name in names if name not in MUTANTS]:
        parser.error(f"there is no mutant {unknown[0]!r}")
    if options.stacked:
        return measure_pairs(names)
    print(f"{'mutant':<38} {'clause':<29}  seeds  nodes  calls  shrink CPU s")
    measures: list[Measure] = []
    reproductions: list[Reproduction] = []
    for name in names:
        if found := measure(name, options.seed):
            measures.append(found[0])
            reproductions.append(found[1])
            print(ROW.format(name, MUTANTS[name].clause, *found[0]), flush=True)
        else:
            print(f"{name:<38} {MUTANTS[name].clause:<29} missed in {MAX_SEEDS} seeds", flush=True)
    print(f"\n{len(measures)} of {len(names)} caught")
    for title, summary in (("median", median), ("worst", max)) if measures else ():
        print(ROW.format(title, "", *map(summary, zip(*measures, strict=True))))
    if options.save:
        save(options.save, reproductions)
    return int(len(measures) < len(names))


if __name__ == "__main__":
    sys.exit(main())

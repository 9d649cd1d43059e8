"""How soon each mutant is caught, and how small and how fast its finding shrinks.

    python benchmarks/mutants.py [NAME ...] [--seed N]

Exits with 1 if a mutant is missed.
"""

import argparse
import sys
import time
from statistics import median
from typing import NamedTuple

from pregelsim.conformance.mutants import MUTANTS
from pregelsim.conformance.mutants.hunting import MAX_SEEDS, catch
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


def measure(name: str, first_seed: int) -> Measure | None:
    caught = catch(name, range(first_seed, first_seed + MAX_SEEDS))
    if caught is None:
        return None
    began = time.process_time()
    finding = caught.shrunk()
    seconds = time.process_time() - began
    case = finding.reproduction.case
    trace = simulate(caught.target, case.scenario, ReplayScheduler(case.schedule))
    calls = sum(isinstance(event, Called) for event in trace.events)
    return Measure(caught.seed - first_seed + 1, finding.nodes, calls, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the mutants to measure (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    names: list[str] = options.names or list(MUTANTS)
    if unknown := [name for name in names if name not in MUTANTS]:
        parser.error(f"there is no mutant {unknown[0]!r}")
    print(f"{'mutant':<38} {'clause':<29}  seeds  nodes  calls  shrink CPU s")
    measures: list[Measure] = []
    for name in names:
        if found := measure(name, options.seed):
            measures.append(found)
            print(ROW.format(name, MUTANTS[name].clause, *found), flush=True)
        else:
            print(f"{name:<38} {MUTANTS[name].clause:<29} missed in {MAX_SEEDS} seeds", flush=True)
    print(f"\n{len(measures)} of {len(names)} caught")
    for title, summary in (("median", median), ("worst", max)) if measures else ():
        print(ROW.format(title, "", *map(summary, zip(*measures, strict=True))))
    return int(len(measures) < len(names))


if __name__ == "__main__":
    sys.exit(main())

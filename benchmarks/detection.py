"""CPU time to the first detection of each bug, beside the same search with uniform choices.

    python benchmarks/detection.py mutants [--trials N] [--every N]
    python benchmarks/detection.py rows [--seconds S]

The uniform search switches each feature on with a chance of one half, picks among parked gates
uniformly, and strikes every kind of gate alike. The last search differs from ours in its scheduler
alone. A bug that a search misses counts as found when its budget ran out, which flatters that search.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from itertools import count, pairwise
from statistics import geometric_mean, median

from defect_rows import RELEASE, ROWS
from installs import python_with

from pregelsim.conformance.causes import cause_of, cut_at
from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.fuzzing import rare_collections
from pregelsim.conformance.judge import Verdict, judge
from pregelsim.conformance.mutants import MUTANTS, mutant_target
from pregelsim.conformance.mutants.hunting import MAX_SEEDS
from pregelsim.conformance.seeds import Search, run_seed
from pregelsim.simulator.choices import Choices
from pregelsim.simulator.generate.scenarios import scenario_with
from pregelsim.simulator.generate.swarm import STYLES, choose_features, usable
from pregelsim.simulator.schedulers.seeded import SeededScheduler
from pregelsim.simulator.target import Target
from pregelsim.spec.features import FEATURES

FIRST_SEED = 31_000_000
Run = Callable[[Target, Search, int], Verdict]


def coin_flips(choices: Choices, supported: frozenset[str]) -> frozenset[str]:
    return usable(set(choices.some([*FEATURES, *STYLES], 0.5)), supported)


def uniformly(choose: Callable[[Choices, frozenset[str]], frozenset[str]]) -> Run:
    def run(target: Target, search: Search, seed: int) -> Verdict:
        choices = Choices.from_seed(seed)
        scenario = scenario_with(choices, choose(choices, target.features))
        scheduler = SeededScheduler(choices, scenario.faults)
        scheduler.lagging, scheduler.fault_weights = None, dict.fromkeys(scheduler.fault_weights, 1)
        return judge(target, scenario, scheduler, use_reference=search.use_reference)

    return run


SEARCHES: dict[str, Run] = {
    "ours": run_seed,
    "uniform": uniformly(coin_flips),
    "uniform scheduler": uniformly(choose_features),
}
# For each bug, each search's median CPU seconds, and whether it ever found the bug.
Table = dict[str, list[tuple[float, bool]]]


def hunt(name: str, run: Run, first_seed: int) -> tuple[float, bool]:
    mutant, target = MUTANTS[name], mutant_target([name])
    search = Search(target.name, use_reference=mutant.clause == "agrees-with-reference")
    began = time.process_time()
    found = any(
        mutant.is_shown_by(each.clause, each.symptom)
        for seed in range(first_seed, first_seed + MAX_SEEDS)
        for each in run(target, search, seed).violations
    )
    return time.process_time() - began, found


def mutants(trials: int, every: int) -> Table:
    table: Table = {}
    for place, name in list(enumerate(MUTANTS))[::every]:
        # Seeds of its own, or one lucky or costly seed would count for every mutant.
        firsts = [FIRST_SEED + (place * trials + trial) * MAX_SEEDS for trial in range(trials)]
        for run in SEARCHES.values():
            hunts = [hunt(name, run, first) for first in firsts]
            times, found = zip(*hunts, strict=True)
            table.setdefault(name, []).append((median(times), any(found)))
    return table


def rows(seconds: float) -> Table:
    """Hits are told by clause, symptom and features, unshrunk. Each gap between two is one sample."""
    table: Table = {}
    for engine, budget in (("langgraph", 0.8 * seconds), ("langgraph-sync", 0.2 * seconds)):
        target, wanted = find_engine(engine), [row for row in ROWS if row.engine == engine]
        for run in SEARCHES.values():
            hits, began = {row.number: [0.0] for row in wanted}, time.process_time()
            for seed in count(FIRST_SEED):
                verdict = run(target, Search(engine), seed)
                if (spent := time.process_time() - began) > budget:
                    break
                for each in verdict.violations:
                    cause = cause_of(each.clause, each.symptom, cut_at(verdict.trace, each))
                    for row in filter(lambda row, cause=cause: row.matches(cause), wanted):
                        hits[row.number].append(spent)
            for row in wanted:
                gaps = [later - earlier for earlier, later in pairwise(sorted(set(hits[row.number])))]
                table.setdefault(f"{row.number} {row.title}", []).append(
                    (median(gaps or [budget]), bool(gaps))
                )
    return table


def show(table: Table) -> None:
    print(f"{'median CPU seconds':<40}", *(f"{title:>18}" for title in SEARCHES))
    for name, cells in table.items():
        print(f"{name:<40}", *(f"{seconds:>17.3f}{' ' if found else '!'}" for seconds, found in cells))
    for place, title in enumerate(SEARCHES):
        ratio = geometric_mean(cells[place][0] / cells[0][0] for cells in table.values())
        missed = sum(not cells[place][1] for cells in table.values())
        print(f"{title}: {ratio:.2f}x our time in geometric mean; {missed} of {len(table)} never found (!)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bugs", choices=["mutants", "rows"])
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth mutant")
    parser.add_argument("--seconds", type=float, default=120, help="CPU seconds for each search of the rows")
    options = parser.parse_args()
    if options.bugs == "rows" and version("langgraph") != RELEASE:
        return subprocess.run([*python_with(RELEASE), *sys.argv]).returncode
    with rare_collections():
        show(rows(options.seconds) if options.bugs == "rows" else mutants(options.trials, options.every))
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Fuzzes LangGraph 1.2.9 for ten minutes on one core, and looks for fourteen known defects in the findings.

    python benchmarks/known_defects.py [--seed N] [--seconds S] [--out DIR]

Seeds are independent, so the gap between two hits of a defect is one sample of the seeds to its first
detection. Each fixed defect's file is then replayed on the release that fixed it. Exits with 1 if a
defect is missed, or still shows there.
"""

import argparse
import subprocess
import sys
import time
from importlib.metadata import version
from itertools import count, pairwise
from pathlib import Path
from statistics import median

from attrs import Factory, define
from defect_rows import RELEASE, ROWS, Row
from installs import pregelsim_json, python_with

from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.files import Reproduction, write_file
from pregelsim.conformance.fuzzing import rare_collections
from pregelsim.conformance.seeds import Search, summarise_seed
from pregelsim.conformance.triage import Triage

SHARES = {"langgraph": 0.8, "langgraph-sync": 0.2}


@define
class Sighting:
    reproduction: Reproduction
    # CPU seconds into its engine's share, the shrinking of all other findings included.
    first_after: float
    seeds: list[int] = Factory(list[int])


def search(engine: str, first_seed: int, seconds: float) -> dict[int, Sighting]:
    target, options, began = find_engine(engine), Search(engine), time.process_time()
    triage = Triage(target, options)
    sightings: dict[int, Sighting] = {}
    for seed in count(first_seed):
        if time.process_time() - began > seconds:
            print(
                f"{engine}: {seed - first_seed:,} seeds, {len(triage.grouping.findings)} findings", flush=True
            )
            break
        for hit in summarise_seed(target, options, seed).hits:
            finding = triage.take(seed, hit)
            for cause, reproduction in ({finding.cause: finding.reproduction} | finding.variants).items():
                for row in ROWS:
                    if row.engine == engine and row.is_shown_by(cause) and cause.explains(hit):
                        first = Sighting(reproduction, time.process_time() - began)
                        sightings.setdefault(row.number, first).seeds.append(seed)
    return sightings


def check_fix(row: Row, file: Path, clause: str) -> bool:
    (result,) = pregelsim_json(python_with(row.fixed_in or ""), "replay", file)["results"]
    return clause not in result["violations"] and not result["unsupported"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--out", type=Path, default=Path("findings/known-defects"))
    options = parser.parse_args()
    if version("langgraph") != RELEASE:
        return subprocess.run([*python_with(RELEASE), *sys.argv]).returncode
    options.out.mkdir(parents=True, exist_ok=True)
    sightings: dict[int, Sighting] = {}
    with rare_collections():
        for engine, share in SHARES.items():
            sightings |= search(engine, options.seed, share * options.seconds)
    print(f"\n{'':<37} hits  median seeds  first, CPU s  fix")
    failures = 0
    for row in ROWS:
        if not (seen := sightings.get(row.number)):
            print(f"{row.number:>2} {row.title:<34} MISSED")
            failures += 1
            continue
        file = options.out / f"row-{row.number}.json"
        write_file(file, seen.reproduction)
        seeds = sorted({options.seed - 1, *seen.seeds})
        gap = median(later - earlier for earlier, later in pairwise(seeds))
        fixed = row.fixed_in is None or check_fix(row, file, seen.reproduction.clause)
        failures += not fixed
        fix = f"{'passes' if fixed else 'STILL FAILS'} on {row.fixed_in}" if row.fixed_in else "none yet"
        figures = f"{len(seeds) - 1:>4} {gap:>13,.0f} {seen.first_after:>13.1f}"
        print(f"{row.number:>2} {row.title:<34} {figures}  {fix}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

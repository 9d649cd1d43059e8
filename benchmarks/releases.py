"""Fuzzes old LangGraph releases, and counts the findings that the newest one has fixed.

python benchmarks/releases.py [RELEASE ...] [--runs N] [--out DIR]

It also replays the files in fixes/, each for a fix that shows in the releases' sources. A file has to break
its clause on the release that it names, and not on the newest. Exits with 1 if one does otherwise.
"""

import argparse
import json
import sys
from pathlib import Path

from installs import pregelsim_json, python_with

ENGINES = ("langgraph", "langgraph-sync")
FIXES = sorted((Path(__file__).parent / "fixes").glob("*.json"))


def check_fixes(release: str) -> bool:
    found = {file: json.loads(file.read_bytes()) for file in FIXES}
    clauses = {
        file: each["clause"] for file, each in found.items() if each["versions"]["langgraph"] == release
    }
    if not clauses:
        return True
    old, new = (
        pregelsim_json(python, "replay", *clauses)["results"]
        for python in (python_with(release), [sys.executable])
    )
    shown = [
        clause in before["violations"] and clause not in after["violations"]
        for clause, before, after in zip(clauses.values(), old, new, strict=True)
    ]
    for file, is_shown in zip(clauses, shown, strict=True):
        print(f"  {file.stem}: {'fixed since' if is_shown else 'NOT SHOWN'}", flush=True)
    return all(shown)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("releases", nargs="*", default=["1.0.0", "1.1.0", "1.2.9"], metavar="RELEASE")
    parser.add_argument("--runs", type=int, default=2_000, help="seeds for each release and interface")
    parser.add_argument("--out", type=Path, default=Path("findings/releases"))
    options = parser.parse_args()
    shown = True
    for release in options.releases:
        findings = []
        for place, engine in enumerate(ENGINES):
            seeds = "--seed", place * options.runs, "--runs", options.runs
            arguments = "fuzz", "--engine", engine, *seeds, "--out", options.out / release
            findings += pregelsim_json(python_with(release), *arguments)["findings"]
        replays = pregelsim_json([sys.executable], "replay", *(each["file"] for each in findings))["results"]
        fixed = [
            finding
            for finding, replay in zip(findings, replays, strict=True)
            if finding["clause"] not in replay["violations"]
        ]
        print(f"\n{release}: {len(fixed)} of {len(findings)} findings no longer break their clause")
        for each in sorted(fixed, key=lambda each: (each["clause"], each["symptom"], each["needs"])):
            print(
                f"  {each['clause']}, {each['symptom']} ({' '.join(each['needs'])}): {each['file']}",
                flush=True,
            )
        shown &= check_fixes(release)
    return int(not shown)


if __name__ == "__main__":
    sys.exit(main())

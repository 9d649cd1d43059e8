"""Fuzzes old LangGraph releases, and counts the findings that the newest one has fixed.

python benchmarks/releases.py [RELEASE ...] [--runs N] [--out DIR]
"""

import argparse
import sys
from pathlib import Path

from installs import pregelsim_json, python_with

ENGINES = ("langgraph", "langgraph-sync")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("releases", nargs="*", default=["1.0.0", "1.1.0", "1.2.9"], metavar="RELEASE")
    parser.add_argument("--runs", type=int, default=2_000, help="seeds for each release and interface")
    parser.add_argument("--out", type=Path, default=Path("findings/releases"))
    options = parser.parse_args()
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


if __name__ == "__main__":
    main()

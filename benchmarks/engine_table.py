"""Writes docs/engines.md: `certify` at its defaults on each real engine, and a check of every failure.

    uv venv old && uv pip install -p old -e . langgraph==1.2.9
    python benchmarks/engine_table.py old/bin/python [--keep DIR] [--jobs N]

Run it from the top of the repository, after `npm install`. Exits with 1 if a failure is not confirmed.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from pregelsim.conformance.certification.tiers import TIERS
from pregelsim.spec.clauses import CLAUSES

DOCS = Path("docs")
# These have no exporter. OTHERS lists a program for each thing that they do wrong, with its clauses.
WITH_PROGRAMS = ("langgraph-js", "sanctum")
OTHERS = DOCS / "defects-other-engines.md"
PAGE = """\
# Engines

<!-- Made by benchmarks/engine_table.py. -->

What [`pregelsim certify`](certifying.md) says of real engines at its defaults: the directed cases and seeds
0 to {last_seed:,}. `pass 120` means that 120 runs put the [clause](spec.md) to the test, and `fail 3/120`
that 3 of them broke it. A dash is `unsupported`.
Most failures take an unusual mix of features, which `certify` names. A longer search breaks some of the
clauses that pass here.

{table}

## How failures are confirmed

For LangGraph, a finding of each failing clause is exported with `pregelsim replay --script`, and the
exported program has to show the bug on the same release with no simulator. [Defects](defects.md)
describes those of the newest release. For LangGraph.js and sanctum, the cell links to a program that uses
only the engine and has to fail: the one that [their list of defects](defects-other-engines.md) gives for
the clause. That need not be the bug that these seeds met, and where the list does not name the clause
first, the program shows the behaviour and not the clause's own violation. Either way one way of breaking
the clause is confirmed, not every way.

{unconfirmed}

## Runs

| Engine | Versions | Digest | CPU seconds |
|---|---|---|---|
{runs}

CPU seconds are those of the whole command, with its workers and shrinking, on Linux with two cores. They
leave out the workers' Node processes, which do most of the work for LangGraph.js. Both seeds and shrinking
are spread over all cores.
To make this page again, see `python benchmarks/engine_table.py --help`.
"""


class Column(NamedTuple):
    title: str
    engine: str
    certificate: dict[str, Any]
    # For each failing clause, whether it was confirmed.
    confirmed: dict[str, bool]


def pregelsim(python: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [python, "-m", "pregelsim.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_certify(python: str, engine: str, folder: Path, jobs: list[str]) -> dict[str, Any]:
    kept = folder / "certificate.json"
    if not kept.exists():
        began = children_seconds()
        done = pregelsim(python, "certify", engine, "--json", "--out", folder, *jobs)
        if done.returncode > 1:
            sys.exit(done.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(json.loads(done.stdout) | {"cpu": children_seconds() - began}))
    return json.loads(kept.read_text())


def program_for(engine: str, clause: str) -> str | None:
    """Of the programs that are listed with the clause, one that lists it first if there is any."""
    rows = re.findall(
        rf"\| ((?:`[a-z-]+`,? )+)\|.*\[script\]\((defects/{engine}/.*?)\)", OTHERS.read_text("utf-8")
    )
    listed = [
        (clauses.index(f"`{clause}`"), program) for clauses, program in rows if f"`{clause}`" in clauses
    ]
    return min(listed, key=lambda each: each[0])[1] if listed else None


def is_confirmed(python: str, engine: str, clause: str, certificate: dict[str, Any]) -> bool:
    if engine in WITH_PROGRAMS:
        if (listed := program_for(engine, clause)) is None:
            return False
        program = DOCS / listed
        runner = "node" if program.suffix == ".mjs" else python
        done = subprocess.run([runner, program], capture_output=True, encoding="utf-8")
        return done.returncode == 1 and "AssertionError" in done.stderr
    for finding in certificate["findings"]:
        if finding["clause"] == clause:
            script = Path(finding["file"]).with_suffix(".py")
            # The command writes a script only once it has run it and seen the bug.
            if not script.exists():
                pregelsim(python, "replay", finding["file"], "--json", "--script", script)
            if script.exists():
                return True
    return False


def cell(column: Column, clause: str) -> str:
    status, counts = column.certificate["clauses"][clause], column.certificate["exercised"][clause]
    tested = counts["cases"] + counts["seeds"]
    if status != "fail":
        return "–" if status == "unsupported" else f"{status} {tested:,}"
    word = "**fail**" if column.confirmed[clause] else "**fail?**"
    if column.confirmed[clause] and column.engine in WITH_PROGRAMS:
        word = f"[{word}]({program_for(column.engine, clause)})"
    return f"{word} {counts['broken']:,}/{tested:,}"


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def render(columns: list[Column]) -> str:
    table = [row("Clause", *(column.title for column in columns)), "|---" * (len(columns) + 1) + "|"]
    for tier in TIERS.values():
        table.append(
            row(f"**Tier {tier.name}**", *(f"*{each.certificate['tiers'][tier.name]}*" for each in columns))
        )
        for clause in tier.clauses:
            name = clause if CLAUSES[clause].level == "MUST" else f"{clause} (SHOULD)"
            table.append(row(name, *(cell(column, clause) for column in columns)))
    runs = [
        row(
            title,
            ", ".join(f"{name} {version}" for name, version in certificate["versions"].items()),
            f"`{certificate['digest']}`",
            round(certificate["cpu"]),
        )
        for title, _, certificate, _ in columns
    ]
    checks = [confirmed for column in columns for confirmed in column.confirmed.values()]
    unconfirmed = f"{sum(checks)} of the {len(checks)} failing cells are confirmed"
    unconfirmed += (
        "." if all(checks) else "; the others are marked **fail?**, and may be faults of pregelsim."
    )
    last_seed = columns[0].certificate["runs"] - 1
    return PAGE.format(
        last_seed=last_seed, table="\n".join(table), unconfirmed=unconfirmed, runs="\n".join(runs)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old_python", help="the interpreter of an environment with LangGraph 1.2.9")
    parser.add_argument(
        "--keep", type=Path, help="keep certificates and scripts here, and use any that are there"
    )
    parser.add_argument("--jobs", help="worker processes (default: all cores)")
    options = parser.parse_args()
    jobs = ["--jobs", options.jobs] if options.jobs else []
    engines = (
        ("LangGraph {langgraph}", "langgraph", options.old_python),
        ("LangGraph {langgraph}", "langgraph", sys.executable),
        ("LangGraph {langgraph}, sync", "langgraph-sync", sys.executable),
        ("LangGraph.js", "langgraph-js", sys.executable),
        ("sanctum", "sanctum", sys.executable),
    )
    columns: list[Column] = []
    with tempfile.TemporaryDirectory() as scratch:
        for place, (title, engine, python) in enumerate(engines):
            certificate = run_certify(
                python, engine, Path(options.keep or scratch, f"{place}-{engine}"), jobs
            )
            failing = [clause for clause, status in certificate["clauses"].items() if status == "fail"]
            confirmed = {clause: is_confirmed(python, engine, clause, certificate) for clause in failing}
            columns.append(Column(title.format_map(certificate["versions"]), engine, certificate, confirmed))
            missing = ", ".join(clause for clause in failing if not confirmed[clause]) or "none"
            print(f"{columns[-1].title}: {len(failing)} clauses fail; not confirmed: {missing}", flush=True)
    (DOCS / "engines.md").write_text(render(columns), encoding="utf-8")
    return int(not all(confirmed for column in columns for confirmed in column.confirmed.values()))


if __name__ == "__main__":
    sys.exit(main())

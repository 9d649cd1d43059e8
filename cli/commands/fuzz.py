"""`pregelsim fuzz`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ...conformance import BadInput, fuzz
from ...conformance.engines import is_built_in
from ...conformance.fuzzing import DEFAULT_RUNS
from ..progress import show_progress
from ..summary import print_findings, print_totals, report_json
from ..terminal import (
    HARNESS_FAILED,
    INTERRUPTED,
    VIOLATED,
    command_line,
    make_console,
    print_json,
    stdout_withheld,
)
from .options import DEFAULT_OUT, ENGINE_HELP, Graph, Json, Out, Reference, Seed


def command(
    engine: Annotated[str, typer.Option(metavar="E", description=ENGINE_HELP)] = "reference",
    graph: Graph = None,
    seed: Seed = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", description=f"How many seeds.  [default: {DEFAULT_RUNS}]")
    ] = None,
    time: Annotated[
        float | None, typer.Option(metavar="SECONDS", description="Run for this long instead.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", description="Worker processes.  [default: all cores]")
    ] = None,
    shard: Annotated[
        str, typer.Option(metavar="I/N", description="Take every Nth seed, from the Ith.")
    ] = "1/1",
    out: Out = DEFAULT_OUT,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Findings that do not fail the run.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", description="Write all findings to the baseline file.")
    ] = False,
    reference: Reference = True,
    json: Json = False,
) -> None:
    place, shards = _parse_shard(shard)
    total = (runs or DEFAULT_RUNS) // max(shards, 1)
    with stdout_withheld(to_stderr=True), show_progress(total, time) as on_progress:
        report = fuzz(
            engine,
            graph=graph,
            seed=seed,
            runs=runs,
            seconds=time,
            jobs=jobs,
            shard=(place, shards),
            out=out,
            baseline=baseline,
            accept=accept,
            use_reference=reference,
            on_progress=on_progress,
        )
    if json:
        print_json(report_json(report))
    else:
        console = make_console()
        options = [
            "--engine",
            engine,
            *(["--graph", str(graph)] if graph else []),
            *([] if reference else ["--no-reference"]),
        ]
        print_findings(console, report, options, [] if is_built_in(engine) else ["--engine", engine])
        print_totals(console, report)
        if report.runs:
            covered = ["--seed", report.first_seed, "--runs", (report.runs - 1) * shards + place]
            again = command_line("fuzz", *options, *covered, *(["--shard", shard] if shards > 1 else []))
            console.print(f"Digest {report.digest}. The same again: {again}", soft_wrap=True)
    statuses = (VIOLATED, report.failed), (HARNESS_FAILED, report.lost), (INTERRUPTED, report.interrupted)
    raise typer.Exit(next((status for status, applies in statuses if applies), 0))


def _parse_shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)):
        raise BadInput(f"--shard takes I/N, such as 2/4, not {text!r}")
    return int(match[1]), int(match[2])

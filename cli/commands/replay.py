"""`pregelsim replay`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from ...conformance import BadInput, Replay, replay
from ...conformance.certification import replay_over_saver
from ...conformance.exploring.files import is_explored
from ...conformance.files import write_atomically
from ..account import print_account
from ..html import render_html
from ..script import CannotExport, confirm, export_script
from ..terminal import VIOLATED, complain, make_console, print_json, stdout_withheld
from .certify import Saver
from .explore import Allow, Check, CheckStep, Recording, Target, Writable, replay_explored
from .options import ENGINE_HELP, Graph, Json, Reference


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="SEED|FILE...", description="Seeds or reproduction files.")
    ],
    engine: Annotated[
        str | None,
        typer.Option(metavar="E", description=f"{ENGINE_HELP}  [default: the file's, or reference]"),
    ] = None,
    graph: Graph = None,
    saver: Saver = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Write the run as one offline page.")
    ] = None,
    script: Annotated[
        Path | None,
        typer.Option(metavar="FILE", description="Write a program that shows the bug on plain LangGraph."),
    ] = None,
    reference: Reference = True,
    target: Target = None,
    check: Check = None,
    check_step: CheckStep = None,
    allow: Allow = None,
    writable: Writable = None,
    recording: Recording = None,
    pytest: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Write a finding of `explore` as a test.")
    ] = None,
    json: Json = False,
) -> None:
    explored = [each for each in sources if isinstance(path := _source(each), Path) and is_explored(path)]
    if explored and (others := [each for each in sources if each not in explored]):
        raise BadInput(f"{explored[0]} is a finding of `explore` and {others[0]} is not; replay them apart")
    if target or explored:
        if graph or saver or html or script:
            raise BadInput("--graph, --saver, --html and --script do not apply to a finding of `explore`")
        trusted = {"check": check, "check_step": check_step, "allow": allow or (), "writable": writable or ()}
        if pytest and len(sources) > 1:
            raise BadInput("--pytest takes one file at a time")
        replay_explored(
            sources, target or engine, {**trusted, "recording": recording}, json=json, test=pytest
        )
    if recording or pytest or check or check_step or allow or writable:
        raise BadInput(
            "--check, --check-step, --allow, --writable, --recording and --pytest "
            "apply only to a finding of `explore`"
        )
    if (html or script) and len(sources) > 1:
        raise BadInput("--html and --script take one seed or file at a time")
    for output in (html, script):
        if output and any(output.resolve() == Path(given).resolve() for given in (*sources, graph or "")):
            raise BadInput(f"{output} is also an input, and would be overwritten")
    if saver and (graph or script):
        raise BadInput("--saver cannot be given with --graph or --script")
    with stdout_withheld(to_stderr=True):
        replays = [
            replay_over_saver(_source(each), saver=saver, engine=engine)
            if saver
            else replay(_source(each), engine=engine, graph=graph, use_reference=reference)
            for each in sources
        ]
    if json:
        print_json({"results": [_result_json(each) for each in replays]})
    else:
        for each in replays:
            print_account(make_console(), each)
    if html:
        write_atomically(html, render_html(replays[0]))
    if script:
        try:
            source = export_script(replays[0])
            confirm(source)
            write_atomically(script, source)
        except CannotExport as reason:
            complain(f"no script was written: {reason}")
    raise typer.Exit(VIOLATED if any(each.failed for each in replays) else 0)


def _source(text: str) -> int | Path:
    return int(text) if re.fullmatch(r"[0-9]{1,30}", text) else Path(text)


def _result_json(result: Replay) -> dict[str, Any]:
    return {
        "source": result.source,
        "engine": result.engine,
        "digest": result.digest,
        "violations": list(dict.fromkeys(violation.clause for violation in result.violations)),
        "unsupported": sorted(result.unsupported),
        "unmatched_moves": result.unmatched,
    }

"""`pregelsim certify`."""

from pathlib import Path
from typing import Annotated

import typer

from ...conformance import BadInput, certify
from ...conformance.certification import DEFAULT_RUNS, DEFAULT_SAVER_RUNS
from ...conformance.certification.tiers import TIERS
from ...conformance.files import prepare_folder, write_atomically
from ..certificate import certificate_json, print_certificate, render_certificate
from ..progress import show_progress
from ..terminal import INTERRUPTED, VIOLATED, complain, make_console, print_json, stdout_withheld
from .options import DEFAULT_OUT, ENGINE_HELP, Json, Out

_RUNS_HELP = (
    f"How many seeds, after the directed cases.  [default: {DEFAULT_RUNS}; {DEFAULT_SAVER_RUNS} with --saver]"
)
_TIER_HELP = f"Require this tier, and let no other fail the run. Repeatable. One of {', '.join(TIERS)}."

Saver = Annotated[
    str | None,
    typer.Option(
        metavar="TARGET", description="A checkpointer for LangGraph, as module:name or file.py:name."
    ),
]


def command(
    engine: Annotated[str, typer.Argument(metavar="ENGINE", description=ENGINE_HELP)],
    saver: Saver = None,
    tier: Annotated[list[str] | None, typer.Option(metavar="NAME", description=_TIER_HELP)] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Known failures, which do not fail the run.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", description="Write all failures to the baseline file.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", description="The first seed.")] = 0,
    runs: Annotated[int | None, typer.Option(metavar="N", description=_RUNS_HELP)] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", description="Worker processes.  [default: all cores]")
    ] = None,
    out: Out = DEFAULT_OUT,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Write the certificate as one offline page.")
    ] = None,
    json: Json = False,
) -> None:
    if html:
        if html.is_dir() or (baseline and html.resolve() == baseline.resolve()):
            raise BadInput(
                f"cannot write the page to {html}: it is {'a folder' if html.is_dir() else 'the baseline'}"
            )
        prepare_folder(html.parent)
    try:
        # How many interfaces a saver has, and so how many runs it takes, shows only once it is open.
        with (
            stdout_withheld(to_stderr=True),
            show_progress(None if saver else runs or DEFAULT_RUNS, None) as on_progress,
        ):
            certificate = certify(
                engine,
                saver=saver,
                tiers=tier or (),
                baseline=baseline,
                accept=accept,
                seed=seed,
                runs=runs,
                jobs=jobs,
                out=out,
                on_progress=on_progress,
            )
    except KeyboardInterrupt:
        complain("interrupted; nothing was certified")
        raise typer.Exit(INTERRUPTED) from None
    if json:
        print_json(certificate_json(certificate))
    else:
        print_certificate(make_console(), certificate)
    if html:
        write_atomically(html, render_certificate(certificate))
    raise typer.Exit(VIOLATED if certificate.failed else 0)

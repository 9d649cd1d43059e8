"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ENGINE_HELP = "reference, langgraph, langgraph-sync, mutant:NAME, or your own as module:name or file.py:name."

Graph = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Keep this program fixed, and vary the rest.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]
Reference = Annotated[
    bool, typer.Option("--reference/--no-reference", help="Also compare each run with the reference engine.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The first seed.  [default: a random one]")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where reproduction files go.")]
DEFAULT_OUT = Path("findings")

"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ENGINE_HELP = (
    "reference, langgraph, langgraph-sync, langgraph-js, sanctum, mutant:NAME, "
    "or your own as module:name, file.py:name or exec:COMMAND."
)

Graph = Annotated[
    Path | None, typer.Option(metavar="FILE", description="Keep this program fixed, and vary the rest.")
]
Json = Annotated[bool, typer.Option("--json", description="Print one JSON object on stdout.")]
Reference = Annotated[
    bool,
    typer.Option(
        "--reference/--no-reference", description="Also compare each run with the reference engine."
    ),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", description="The first seed.  [default: a random one]")
]
Out = Annotated[Path, typer.Option(metavar="DIR", description="Where reproduction files go.")]
DEFAULT_OUT = Path("findings")

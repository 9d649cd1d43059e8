"""`pregelsim spec`."""

from typing import Annotated

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ...conformance.exploring.clauses import GRAPH_CLAUSES
from ...spec.clauses import NUMBERS, SECTIONS, Clause, find_clause
from ..spec_page import spec_page
from ..terminal import make_console, print_verbatim


def command(
    clause: Annotated[str | None, typer.Argument(metavar="CLAUSE", description="An id or a number.")] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", description="Print the whole spec as docs/spec.md has it.")
    ] = False,
) -> None:
    console = make_console()
    if markdown:
        print_verbatim(spec_page())
    elif clause is not None:
        _print_clause(console, find_clause(clause, GRAPH_CLAUSES.values()))
    else:
        for title, clauses in (*SECTIONS.items(), ("What explore asks of a graph", GRAPH_CLAUSES.values())):
            console.print(f"{title}\n", style="bold underline")
            for each in clauses:
                _print_clause(console, each)


def _print_clause(console: Console, clause: Clause) -> None:
    level = clause.level, "red" if clause.level == "MUST" else "yellow"
    number = f"{NUMBERS[clause.id]} " if clause.id in NUMBERS else ""
    console.print(Text.assemble(number, (clause.id, "bold"), " ", level))
    console.print(Padding(clause.rule, (0, 4), expand=False))
    console.print(Padding(f"Why: {clause.reason}", (0, 4, 1, 4), style="dim", expand=False))

"""The `pregelsim` command."""

import io
import sys
import traceback
from collections.abc import Collection
from importlib import import_module
from typing import cast

import typer

from ..spec.errors import BadInput, HarnessError
from .terminal import BAD_INPUT, HARNESS_FAILED, complain

# Each has a module in commands/.
_COMMANDS = {
    "fuzz": "Search an engine for violations of the spec, from seeds.",
    "replay": "Run seeds or reproduction files again, and tell what happened.",
    "certify": "Judge an engine or a checkpointer, clause by clause.",
    "explore": "Run your own LangGraph graph under many orders and faults.",
    "spec": "Print the clauses that engines are judged by.",
}


def make_app(words: Collection[str]) -> typer.Typer:
    """A command that is not among the `words` is listed but not imported, which would slow every start."""
    app = typer.Typer(
        description="Deterministic simulation and conformance testing for Pregel engines such as LangGraph.",
        epilog="Exit status: 0 nothing wrong, 1 a MUST clause violated, 2 bad input, 3 the harness failed.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, summary in _COMMANDS.items():
        command = import_module(f".commands.{name}", __package__).command if name in words else lambda: None
        app.command(name, description=summary)(command)
    return app


def main() -> None:
    # A pipe on Windows cannot take every name, nor the account's marks.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        make_app(sys.argv[1:])(prog_name="pregelsim")
    except (BadInput, HarnessError) as error:
        complain(" ".join([str(error), *getattr(error, "__notes__", ())]))
        sys.exit(BAD_INPUT if isinstance(error, BadInput) else HARNESS_FAILED)
    except Exception:
        # Python's own status for this is 1, which would read as a finding.
        traceback.print_exc()
        complain("this is a fault in pregelsim, and says nothing about the engine")
        sys.exit(HARNESS_FAILED)

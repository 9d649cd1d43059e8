"""The `pregelsim` command."""

import io
import sys
import traceback
from typing import cast

import typer

from ..spec.errors import BadInput, HarnessError
from .commands import certify, explore, fuzz, replay, spec
from .terminal import BAD_INPUT, HARNESS_FAILED, complain

app = typer.Typer(
    description="Deterministic simulation and conformance testing for Pregel engines such as LangGraph.",
    epilog="Exit status: 0 nothing wrong, 1 a MUST clause violated, 2 bad input, 3 the harness failed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("fuzz")(fuzz.command)
app.command("replay")(replay.command)
app.command("certify")(certify.command)
app.command("explore")(explore.command)
app.command("spec")(spec.command)


def main() -> None:
    # A pipe on Windows cannot take every name, nor the account's marks.
    cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app(prog_name="pregelsim")
    except BadInput as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
    except HarnessError as error:
        complain(str(error))
        sys.exit(HARNESS_FAILED)
    except Exception:
        # Python's own status for this is 1, which would read as a finding.
        traceback.print_exc()
        complain("this is a fault in pregelsim, and says nothing about the engine")
        sys.exit(HARNESS_FAILED)

"""A run, told in the terminal."""

from rich.console import Console

from ...conformance import Replay


def print_account(console: Console, replay: Replay) -> None:
    for violation in replay.violations:
        console.print(f"{violation.clause}: {violation.message}")

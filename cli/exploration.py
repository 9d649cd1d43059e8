"""An exploration, for people and as JSON."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.text import Text

from ..spec.errors import printable
from .summary import heading_json, totals_json
from .terminal import command_line, counted, make_console

if TYPE_CHECKING:
    from ..conformance import Exploration, GraphFinding

_REDRAW_SECONDS = 0.2


@contextmanager
def show_runs() -> Generator[Callable[[Exploration], None]]:
    """One line on a terminal's stderr, written with no thread, since threads are simulated meanwhile."""
    terminal, drawn = sys.stderr if sys.stderr.isatty() else None, 0.0

    def update(report: Exploration) -> None:
        nonlocal drawn
        if terminal and time.perf_counter() - drawn > _REDRAW_SECONDS:
            drawn = time.perf_counter()
            text = f"{counted(report.runs, 'run')}, {counted(len(report.findings), 'finding')}"
            print(f"\r{text}\x1b[K", end="", file=terminal, flush=True)

    try:
        yield update
    finally:
        if drawn:
            print("\r\x1b[K", end="", file=terminal, flush=True)


def exploration_json(report: Exploration) -> dict[str, Any]:
    return totals_json(report, report.seed) | {
        "findings": [_finding_json(each) for each in report.findings],
        "covered": report.covered,
        "not_covered": report.not_covered,
        "runs_not_covered": report.runs_not_covered,
        "notes": report.notes,
        "interrupted": report.interrupted,
    }


def _finding_json(finding: GraphFinding) -> dict[str, Any]:
    return heading_json(finding) | {"message": finding.message, "account": finding.account}


def replayed_json(source: str, report: Exploration) -> dict[str, Any]:
    return {
        "source": source,
        "engine": report.engine,
        "digest": report.digest,
        "violations": list(dict.fromkeys(finding.clause for finding in report.findings)),
        "unsupported": [],
        "unmatched_moves": report.unmatched,
    }


def print_exploration(
    report: Exploration,
    target: str | None = None,
    options: Sequence[object] = (),
    withheld: Sequence[str] = (),
) -> None:
    """With a `target`, each finding ends in its replay command, with the `options` that no file holds."""
    console = make_console()
    for finding in report.findings:
        colour = "red" if finding in report.failures else "yellow"
        console.print(
            Text.assemble((finding.heading, f"bold {colour}"), (f"  {counted(finding.hits, 'hit')}", "dim"))
        )
        for line in finding.account.split("\n"):
            console.print(
                f"  {line}".rstrip(), style="bold" if line.startswith("  * ") else "", soft_wrap=True
            )
        if target and withheld:
            again = command_line("explore", target, "--replay", finding.file, *options)
            console.print(
                f"  {again} {' '.join(f'--{name} …' for name in withheld)}", style="cyan", soft_wrap=True
            )
        elif target:
            again = command_line("replay", finding.file, "--target", target, *options)
            console.print(f"  {again}", style="cyan", soft_wrap=True)
        console.print()
    for line in report.coverage().splitlines():
        console.print(printable(line), soft_wrap=True)
    if report.unmatched:
        console.print(
            f"{counted(report.unmatched, 'move')} of the file never came up: the graph has changed."
        )
    console.print(report.totals(), style="bold red" if report.failed else "bold green", soft_wrap=True)

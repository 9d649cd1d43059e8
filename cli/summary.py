"""The outcome of a search, for people and as JSON."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ..spec.errors import printable
from .terminal import command_line, counted

if TYPE_CHECKING:
    from ..conformance import Exploration, Finding, GraphFinding, Report
    from ..conformance.files import Reproduction


def totals_json(report: Report | Exploration, seed: int) -> dict[str, Any]:
    return {
        "engine": report.engine,
        "versions": report.versions,
        "seed": seed,
        "runs": report.runs,
        "tasks": report.tasks,
        "seconds": round(report.seconds, 3),
        "digest": report.digest,
    }


def report_json(report: Report) -> dict[str, Any]:
    return totals_json(report, report.first_seed) | {
        "findings": [_finding_json(each) for each in report.findings if not each.accepted],
        "accepted": [_finding_json(each) for each in report.findings if each.accepted],
        "fixed": [_entry_json(each) for each in report.fixed],
        "untried": [_entry_json(each) for each in report.untried],
        "lost": [{"seed": each.seed, "reason": each.reason} for each in report.lost],
        "interrupted": report.interrupted,
    }


def heading_json(finding: Finding | GraphFinding) -> dict[str, Any]:
    return {
        "clause": finding.clause,
        "level": finding.level,
        "seed": finding.seed,
        "file": finding.file and str(finding.file),
        "nodes": finding.nodes,
        "blame": finding.blame,
        "hits": finding.hits,
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    return heading_json(finding) | {
        "symptom": finding.cause.symptom,
        "needs": sorted(finding.cause.features),
        "message": finding.reproduction.message,
        "variants": [_entry_json(each) for each in finding.variants.values()],
    }


def _entry_json(entry: Reproduction) -> dict[str, Any]:
    return {"clause": entry.clause, "symptom": entry.symptom, "seed": entry.seed}


def print_findings(
    console: Console, report: Report, seed_options: list[str], file_options: list[str]
) -> None:
    """The options are those that a seed, and a file, need in order to mean the same run again."""
    new = [finding for finding in report.findings if not finding.accepted]
    for finding in sorted(new, key=lambda finding: (finding.level != "MUST", -finding.hits)):
        colour = "red" if finding.level == "MUST" else "yellow"
        size = f"  {counted(finding.hits, 'hit')}, shrunk to {counted(finding.nodes, 'node')}"
        console.print(
            Text.assemble((finding.level, f"bold {colour}"), " ", (finding.clause, "bold"), (size, "dim"))
        )
        console.print(Padding(printable(finding.reproduction.message), (0, 2), expand=False))
        if needs := ", ".join(finding.cause.needs()):
            console.print(Padding(f"Needs {needs}.", (0, 2), style="dim", expand=False))
        if others := ", ".join(f"{each.clause} (seed {each.seed})" for each in finding.variants.values()):
            console.print(Padding(f"Taken for the same bug: {others}.", (0, 2), style="dim", expand=False))
        for words in ((finding.file, *file_options), (finding.seed, *seed_options)):
            console.print(f"  {command_line('replay', *words)}", style="cyan", soft_wrap=True)
        console.print()
    for lost in report.lost:
        console.print(f"Seed {lost.seed} was not judged: {lost.reason}.", style="bold red")
        console.print(f"  {command_line('replay', lost.seed, *seed_options)}\n", style="cyan", soft_wrap=True)
    for fixed in report.fixed:
        console.print(printable(f"No longer reproduces: {fixed.clause} ({fixed.message})"), style="green")
    if report.fixed:
        console.print("Run with --accept to take those out of the baseline.\n")
    for engine, number in Counter(each.engine for each in report.untried).items():
        why = "beyond this release or these options" if engine == report.engine else f"for {engine}"
        note = f"Not tried: {counted(number, 'finding')} of the baseline, {why}."
        console.print(printable(note), style="yellow")


def print_totals(console: Console, report: Report) -> None:
    new = [finding for finding in report.findings if not finding.accepted]
    musts = sum(finding.level == "MUST" for finding in new)
    verdict = f"{musts} MUST and {counted(len(new) - musts, 'SHOULD finding')}" if new else "no findings"
    if accepted := len(report.findings) - len(new):
        verdict = f"{verdict if new else 'no new findings'}, {accepted} accepted"
    work = f"{counted(report.runs, 'run')}, {counted(report.tasks, 'task')}, {report.seconds:.1f} s"
    lead = "Interrupted after " if report.interrupted else ""
    console.print(Text.assemble(f"{lead}{work}: ", (verdict, "bold red" if musts else "bold green"), "."))

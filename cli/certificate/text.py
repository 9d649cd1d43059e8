"""A certificate in the terminal: the failures, then the table, and the conclusion last."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ...conformance import Certificate
from ...conformance.certification.tiers import TIERS, Tier
from ...spec.errors import printable
from ..terminal import counted
from . import wording

_STYLES = {
    "pass": "green",
    "fail": "bold red",
    "unsupported": "dim",
    "unexercised": "yellow",
    "partial": "yellow",
}


def print_certificate(console: Console, certificate: Certificate) -> None:
    _print_failures(console, certificate)
    console.print(Text.assemble("Certificate for ", (wording.subject(certificate), "bold")), soft_wrap=True)
    for tier in TIERS.values():
        _print_tier(console, certificate, tier)
    console.print()
    for name, fact in wording.facts(certificate):
        console.print(Text.assemble((f"{name:<10}", "dim"), fact), soft_wrap=True)
    console.print(f"The same again: {wording.rerun_command(certificate)}\n", soft_wrap=True)
    for entry in certificate.fixed:
        console.print(printable(f"Unexpected pass: {entry.clause} ({entry.symptom})"), style="green")
    if certificate.fixed:
        console.print("A run with --accept leaves those out of the baseline.\n")
    conclusion = wording.conclusion(certificate), "bold red" if certificate.failed else "bold green"
    console.print(Text.assemble(f"{wording.totals(certificate)}. ", conclusion))


def _print_failures(console: Console, certificate: Certificate) -> None:
    for finding in certificate.findings:
        if finding.accepted:
            continue
        level = finding.level, "bold red" if finding.level == "MUST" else "bold yellow"
        console.print(Text.assemble(level, " ", (finding.clause, "bold")))
        console.print(Padding(printable(finding.reproduction.message), (0, 2), expand=False))
        console.print(Padding(wording.size(certificate, finding), (0, 2), style="dim", expand=False))
        if command := certificate.replay_command(finding):
            console.print(f"  {printable(command)}", style="cyan", soft_wrap=True)
        console.print()


def _print_tier(console: Console, certificate: Certificate, tier: Tier) -> None:
    status = certificate.tiers[tier.name]
    console.print(Text.assemble("\n", (f"{tier.name}: ", "bold"), (status, _STYLES[status])))
    for clause in tier.clauses:
        result = certificate.results[clause]
        runs = counted(result.exercised, "run") if result.status != "unsupported" else ""
        row = Text.assemble(
            f"  {clause:<29}",
            (f"{result.status:<12}", _STYLES[result.status]),
            f"{runs + ' ' * (result.exercised == 1):>11}  ",
            (wording.remark(clause, result), "dim"),
        )
        row.rstrip()
        console.print(row, soft_wrap=True)

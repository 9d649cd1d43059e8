"""What the terminal and the page both say of a certificate."""

from collections import Counter

from ...conformance import Certificate, Finding
from ...conformance.certification.certificate import SPEC_VERSION, ClauseResult
from ...simulator.generate import GENERATOR_VERSION
from ...spec.clauses import CLAUSES
from ...spec.errors import printable
from ..terminal import command_line, counted

_INTERFACES = {"langgraph": "async", "langgraph-sync": "sync"}


def subject(certificate: Certificate) -> str:
    if certificate.saver is None:
        return printable(certificate.engine)
    interfaces = " and ".join(_INTERFACES[name] for name in certificate.interfaces)
    return printable(f"{certificate.saver} under LangGraph, {interfaces}")


def facts(certificate: Certificate) -> list[tuple[str, str]]:
    """All that it takes to get the same certificate again."""
    versions = ", ".join(f"{name} {version}" for name, version in certificate.versions.items())
    first, count = certificate.first_seed, _count_seeds(certificate)
    runs = counted(certificate.cases, "directed case")
    if count:
        runs += f" and {counted(certificate.runs, 'run')} from seeds {first} to {first + count - 1}"
    rows = [
        ("Versions", printable(f"{versions}, spec {SPEC_VERSION}, generator {GENERATOR_VERSION}")),
        ("Variants", _variants(certificate)),
        ("Runs", f"{runs}: {counted(certificate.tasks, 'task')} in {certificate.seconds:.1f} s"),
        ("Digest", certificate.digest),
    ]
    if faults := certificate.engine_faults:
        remark = "LangGraph broke a clause over the memory saver too, and was not held against this saver"
        rows.insert(3, ("Left out", f"In {counted(faults, 'run')}, {remark}"))
    return rows


def rerun_command(certificate: Certificate) -> str:
    saver = ["--saver", certificate.saver] if certificate.saver else []
    tiers = [word for tier in certificate.claimed for word in ("--tier", tier)]
    block = ["--seed", certificate.first_seed, "--runs", _count_seeds(certificate)]
    return command_line("certify", certificate.engine, *saver, *tiers, *block)


def totals(certificate: Certificate) -> str:
    counts = Counter(certificate.clauses.values())
    order = ("pass", "fail", "unsupported", "unexercised")
    return ", ".join(f"{counts[status]} {status}" for status in order if counts[status])


def conclusion(certificate: Certificate) -> str:
    against = [clause for clause in CLAUSES if certificate.counts_against(clause)]
    broken = sum(certificate.clauses[clause] == "fail" for clause in against)
    scope = f" of {', '.join(certificate.claimed)}" if certificate.claimed else ""
    if against:
        counts = ((broken, "broken"), (len(against) - broken, "not tested"))
        parts = [f"{counted(count, 'MUST clause')}{scope} {what}" for count, what in counts if count]
        return f"Failed: {', '.join(parts)}."
    known = any(finding.accepted and finding.level == "MUST" for finding in certificate.findings)
    return f"Passed: no MUST clause{scope} is broken{' beyond the baseline' if known else ''}."


def remark(clause: str, result: ClauseResult) -> str:
    notes = (
        (result.broken, f"broken in {result.broken:,}"),
        (result.known, "known"),
        (CLAUSES[clause].level == "SHOULD", "SHOULD"),
    )
    return ", ".join(note for applies, note in notes if applies)


def size(certificate: Certificate, finding: Finding) -> str:
    hits = counted(finding.hits, "hit")
    if certificate.saver:
        hits += f" through the {_INTERFACES[finding.reproduction.engine.split()[0]]} interface"
    needs = [counted(finding.nodes, "node"), *finding.cause.needs()]
    return f"{hits}. Needs {', '.join(needs)}."


def _count_seeds(certificate: Certificate) -> int:
    return certificate.runs // max(1, len(certificate.interfaces))


def _variants(certificate: Certificate) -> str:
    profile = certificate.profile
    return "; ".join(
        (
            f"a failure {'cancels' if profile.siblings == 'cancel' else 'awaits'} its siblings"
            if len(certificate.interfaces) < 2
            else "a failure cancels its siblings when async, and awaits them when sync",
            f"a handled router's node {'keeps' if profile.keeps_partial_writes else 'loses'} its writes",
            f"a retry {'restarts' if profile.retry_restarts_children else 'continues'} its calls",
        )
    )

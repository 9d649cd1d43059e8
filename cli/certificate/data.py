"""A certificate as JSON."""

from typing import Any

from attrs import asdict

from ...conformance import Certificate
from ...conformance.certification.certificate import SPEC_VERSION
from ...simulator.generate import GENERATOR_VERSION
from ..summary import report_json
from .wording import rerun_command


def certificate_json(certificate: Certificate) -> dict[str, Any]:
    results = certificate.results.items()
    return report_json(certificate) | {
        "clauses": certificate.clauses,
        "exercised": {
            clause: {"cases": result.cases, "seeds": result.seeds, "broken": result.broken}
            for clause, result in results
        },
        "tiers": certificate.tiers,
        "claimed": certificate.claimed,
        "failed": certificate.failed,
        "cases": certificate.cases,
        "profile": asdict(certificate.profile),
        "features": dict(certificate.features),
        "saver": certificate.saver,
        "interfaces": certificate.interfaces,
        "engine_faults": certificate.engine_faults,
        "spec": SPEC_VERSION,
        "generator": GENERATOR_VERSION,
        "command": rerun_command(certificate),
    }

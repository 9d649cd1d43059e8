"""A certificate as one page, with no script and nothing to fetch."""

from pathlib import Path

from ...conformance import Certificate
from ...conformance.certification.tiers import TIERS
from ...spec.clauses import CLAUSES, NUMBERS
from ...spec.errors import printable
from ...spec.features import FEATURES
from . import wording


def render_certificate(certificate: Certificate) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("certificate.html").render(
        certificate=certificate,
        tiers=TIERS.values(),
        clauses=CLAUSES,
        numbers=NUMBERS,
        features=FEATURES,
        wording=wording,
        printable=printable,
    )

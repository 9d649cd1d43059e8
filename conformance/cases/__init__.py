"""Directed cases: small runs whose expected values are written out, one module per section of the spec.

`expectation` explains the notation.
"""

from .catalogue import CASES, cases_for, cases_like
from .expectation import Directed, is_written_out

__all__ = ["CASES", "Directed", "cases_for", "cases_like", "is_written_out"]

"""Directed cases: small runs whose expected values are written out, one module per section of the spec.

`expectation` explains the notation.
"""

from . import equivalences, failures, interrupts, planning, resuming, state, stored, streams
from .expectation import Directed

__all__ = ["CASES", "Directed"]

CASES: tuple[Directed, ...] = tuple(
    case
    for section in (state, planning, failures, interrupts, resuming, stored, streams, equivalences)
    for case in section.CASES
)

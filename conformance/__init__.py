"""Judging, and the public API."""

from ..spec.errors import BadInput, HarnessError
from .certification import Certificate, certify, clause_tests
from .findings import Finding
from .fuzzing import Report, fuzz
from .replaying import Replay, replay
from .violation import Violation

__all__ = [
    "BadInput",
    "Certificate",
    "Finding",
    "HarnessError",
    "Replay",
    "Report",
    "Violation",
    "certify",
    "clause_tests",
    "fuzz",
    "replay",
]

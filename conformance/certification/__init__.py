"""Certification: directed cases and a fixed block of seeds, summed up clause by clause."""

from .certificate import Certificate, ClauseResult, Status
from .certifying import DEFAULT_RUNS, DEFAULT_SAVER_RUNS, certify
from .savers import replay_over_saver
from .suite import clause_tests

__all__ = [
    "DEFAULT_RUNS",
    "DEFAULT_SAVER_RUNS",
    "Certificate",
    "ClauseResult",
    "Status",
    "certify",
    "clause_tests",
    "replay_over_saver",
]

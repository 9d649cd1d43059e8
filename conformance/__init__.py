"""Judging, and the public API."""

from ..spec.errors import BadInput, HarnessError
from .findings import Finding
from .fuzzing import Report, fuzz
from .replaying import Replay, replay
from .violation import Violation

__all__ = ["BadInput", "Finding", "HarnessError", "Replay", "Report", "Violation", "fuzz", "replay"]

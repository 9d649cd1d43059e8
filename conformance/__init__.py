"""Judging, and the public API.

Each name is imported on first use, because pytest imports this package, for the plugin, in every test run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..simulator.application.script import Answer
    from ..spec.errors import BadInput, HarnessError
    from .blocks import seed_tests
    from .certification import Certificate, certify, clause_tests
    from .exploring.api import explore
    from .exploring.checks import Outcome
    from .exploring.export import export_test
    from .exploring.report import Exploration, GraphFinding
    from .fake_model import FakeChatModel
    from .findings import Finding
    from .fuzzing import Report, fuzz
    from .replaying import Replay, replay
    from .violation import Violation

__all__ = [
    "Answer",
    "BadInput",
    "Certificate",
    "Exploration",
    "FakeChatModel",
    "Finding",
    "GraphFinding",
    "HarnessError",
    "Outcome",
    "Replay",
    "Report",
    "Violation",
    "certify",
    "clause_tests",
    "explore",
    "export_test",
    "fuzz",
    "replay",
    "seed_tests",
]

_HOMES = {
    "Answer": "..simulator.application.script",
    "BadInput": "..spec.errors",
    "Certificate": ".certification",
    "Exploration": ".exploring.report",
    "FakeChatModel": ".fake_model",
    "Finding": ".findings",
    "GraphFinding": ".exploring.report",
    "HarnessError": "..spec.errors",
    "Outcome": ".exploring.checks",
    "Replay": ".replaying",
    "Report": ".fuzzing",
    "Violation": ".violation",
    "certify": ".certification",
    "clause_tests": ".certification",
    "explore": ".exploring.api",
    "export_test": ".exploring.export",
    "fuzz": ".fuzzing",
    "replay": ".replaying",
    "seed_tests": ".blocks",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)

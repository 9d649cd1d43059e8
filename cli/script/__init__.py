"""A finding, as a program that needs only LangGraph."""

from ...conformance import Replay
from .confirmation import confirm
from .refusal import CannotExport

__all__ = ["CannotExport", "confirm", "export_script"]


def export_script(replay: Replay) -> str:
    # Most replays write no script, and need not wait for the template engine to load.
    from .assembly import assemble

    return assemble(replay)

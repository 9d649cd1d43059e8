"""A finding, as a program that needs only LangGraph."""

from ...conformance import Replay


class CannotExport(Exception):
    """The message says why."""


def export_script(replay: Replay) -> str:
    raise NotImplementedError

"""A run, as one offline page."""

from ...conformance import Replay


def render_html(replay: Replay) -> str:
    raise NotImplementedError

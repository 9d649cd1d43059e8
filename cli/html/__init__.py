"""A run, as one offline page."""

from ...conformance import Replay


def render_html(replay: Replay) -> str:
    from ..story import tell
    from .page import render_story

    return render_story(tell(replay))

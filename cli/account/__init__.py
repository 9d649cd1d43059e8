"""A run, told in the terminal."""

from rich.console import Console

from ...conformance import Replay


def print_account(console: Console, replay: Replay) -> None:
    from ..story import tell
    from .verdict import print_story

    print_story(console, tell(replay))

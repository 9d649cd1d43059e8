"""A replay arranged for people, once, for both the terminal and the page."""

from .alignment import Row
from .lines import Line, Run
from .story import Story, tell

__all__ = ["Line", "Row", "Run", "Story", "tell"]

"""Makes a failing case as small as it can be while it fails in the same way."""

from .search import Pass, reduce, shrink

__all__ = ["Pass", "reduce", "shrink"]

"""LangGraph as a target, through its public API. Importing this package imports LangGraph."""

from .target import LangGraphTarget

__all__ = ["LangGraphTarget"]

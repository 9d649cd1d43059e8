"""An engine in another process, behind an adapter that speaks JSON lines. docs/protocol.md is the manual."""

from .target import StdioTarget

__all__ = ["StdioTarget"]

"""The reference engine as a target."""

from .session import ReferenceTarget

__all__ = ["ReferenceTarget"]

"""Makes a target of an engine that implements `simulator.adapter.Engine`."""

from .target import AdaptedTarget

__all__ = ["AdaptedTarget"]

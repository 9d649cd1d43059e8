"""What a World changes in the standard library. To simulate more, add a module and import it here."""

from contextlib import ExitStack

from . import asynchrony, clocks, entropy, executors, registry, silence, waits
from .registry import direct_to

__all__ = ["apply", "asynchrony", "clocks", "direct_to", "executors", "silence", "waits"]


def apply(seed: int, undo: ExitStack) -> None:
    entropy.seed_globals(seed, undo)
    registry.install(undo)

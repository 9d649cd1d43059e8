"""Who is running: a task, or something that a task spawned."""

from __future__ import annotations

import itertools
from contextvars import ContextVar
from random import Random

from .run import Attempt

_serials = itertools.count()


class Strand:
    """`path` names it in labels. `visit` tells one round of a loop from the next, and is kept by a rerun."""

    __slots__ = ("attempt", "chain", "group", "ids", "path", "rng", "seed", "serial", "spawns", "visit")

    def __init__(self, parent: Strand | None, path: str, visit: str, group: str) -> None:
        self.chain: tuple[Strand, ...] = (*parent.chain, self) if parent else ()
        self.path = path
        self.visit = visit
        # Shared with the strands that run beside it: those of its step, or spawned by its parent.
        self.group = group
        self.attempt: Attempt | None = parent and parent.attempt
        self.serial = next(_serials)
        self.begin(visit)

    def begin(self, seed: str) -> None:
        """Each strand has ids and random numbers of its own, so that they do not depend on the order."""
        self.seed = seed
        self.spawns = self.ids = 0
        self.rng: Random | None = None

    def spawn(self) -> Strand:
        """Named by spawn order, which no schedule changes."""
        suffix = f"/{self.spawns}"
        self.spawns += 1
        child = Strand(
            self, self.path + suffix, self.visit + suffix, f"what {self.visit or 'the caller'} spawns"
        )
        child.seed = self.seed + suffix
        return child


CURRENT: ContextVar[Strand | None] = ContextVar("pregelsim_strand", default=None)

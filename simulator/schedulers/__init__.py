"""A scheduler picks the next move whenever the engine is quiescent."""

from collections.abc import Collection
from typing import Protocol

from ...spec.schedule import Label, Move


class Scheduler(Protocol):
    def next_move(self, parked: Collection[Label], clock: Label | None, *, may_fault: bool) -> Move:
        """`parked` is oldest first, and `clock` is the gate of the next timer. At least one exists."""
        ...

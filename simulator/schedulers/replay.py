"""Follows a recorded schedule as far as it matches, and otherwise the default order."""

from collections import deque
from collections.abc import Collection, Iterable

from ...spec.schedule import Label, Move


class ReplayScheduler:
    """A schedule is a list of preferences: the first move whose gate is parked is made.

    When none is, the oldest gate is released, and the clock moves last of all. So a whole recording
    replays exactly, and a shortened one, or one from another engine, still makes a run.
    """

    def __init__(self, moves: Iterable[Move] = ()) -> None:
        self.waiting: dict[Label, deque[tuple[int, Move]]] = {}
        self.in_order: deque[Label] = deque()
        for place, move in enumerate(moves):
            self.waiting.setdefault(move.gate, deque()).append((place, move))
            self.in_order.append(move.gate)

    def count_unmatched(self) -> int:
        return sum(map(len, self.waiting.values()))

    def next_move(self, parked: Collection[Label], clock: Label | None, *, may_fault: bool) -> Move:
        gate = self._preferred(parked, clock) if self.waiting else None
        if gate is not None and (may_fault or self.waiting[gate][0][1].action == "release"):
            _, move = self.waiting[gate].popleft()
            if not self.waiting[gate]:
                del self.waiting[gate]
            return move
        oldest = next(iter(parked), clock)
        assert oldest is not None
        return Move("release", oldest)

    def _preferred(self, parked: Collection[Label], clock: Label | None) -> Label | None:
        # An exact replay always matches at the head, which spares wide steps a search.
        if self.in_order and self.in_order[0] in parked and self.in_order[0] in self.waiting:
            return self.in_order.popleft()
        listed = [gate for gate in (*parked, clock) if gate is not None and gate in self.waiting]
        gate = min(listed, key=lambda gate: self.waiting[gate][0][0], default=None)
        if self.in_order and gate == self.in_order[0]:
            self.in_order.popleft()
        return gate

"""Random moves and faults, drawn from a seed's choices."""

from collections.abc import Collection
from itertools import islice

from ...spec.scenario import Fault, FaultPlan
from ...spec.schedule import SAVER_GATES, STRIKES, Label, Move
from ..choices import Choices

_LAGGING: tuple[Collection[str], ...] = (
    (),
    (),
    (),
    ("router",),
    SAVER_GATES,
    ("checkpoint",),
    ("checkpoint",),
)
_FAVOURED = (None, None, "router", "router", "checkpoint")


class SeededScheduler:
    def __init__(self, choices: Choices, plan: FaultPlan) -> None:
        self.choices = choices
        self.plan = plan
        self.budget = plan.budget
        self.together = choices.pick((0, 0, 0.2, 0.6))
        # A run in which one kind of gate lags far behind is too unlikely under uniform choice.
        self.lagging = choices.pick(_LAGGING)
        # Faults favour one kind of gate, or the rare kinds would hardly ever be struck.
        self.favoured = choices.pick(_FAVOURED)

    def next_move(self, parked: Collection[Label], clock: Label | None, *, may_fault: bool) -> Move:
        choices = self.choices
        if clock and (not parked or choices.below(len(parked) + 1) == len(parked)):
            return Move("release", clock)
        gate = self._pick(parked)
        if gate.kind in self.lagging:
            for _ in range(3):
                gate = self._pick(parked) if gate.kind in self.lagging else gate
        action = self._fault(gate) if may_fault and self.budget else None
        together = len(parked) > 1 and choices.chance(self.together) and action != "crash"
        return Move(action or "release", gate, together)

    def _pick(self, parked: Collection[Label]) -> Label:
        return next(islice(parked, self.choices.below(len(parked)), None))

    def _fault(self, gate: Label) -> Fault | None:
        one_in = (
            self.plan.one_in
            if self.favoured is None
            else 1.5
            if gate.kind == self.favoured
            else 4 * self.plan.one_in
        )
        if not self.choices.chance(1 / one_in):
            return None
        fitting: list[Fault] = [fault for fault in self.plan.kinds if gate.kind in STRIKES[fault]]
        if not fitting:
            return None
        self.budget -= 1
        return self.choices.pick(fitting)

"""Random moves and faults, drawn from a seed's choices."""

from collections.abc import Collection
from itertools import islice

from ...spec.scenario import Fault, FaultPlan
from ...spec.schedule import SAVER_GATES, STRIKES, Label, Move
from ..choices import Choices


class SeededScheduler:
    def __init__(self, choices: Choices, plan: FaultPlan) -> None:
        self.choices = choices
        self.plan = plan
        self.budget = plan.budget
        self.together = choices.pick((0, 0, 0.2, 0.6))
        # A run in which saves lag far behind is too unlikely under uniform choice.
        self.lagging = choices.pick(
            (frozenset[str](), frozenset[str](), SAVER_GATES, frozenset({"checkpoint"}))
        )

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
        if not self.choices.chance(1 / self.plan.one_in):
            return None
        fault: Fault = self.choices.pick(self.plan.kinds)
        if gate.kind not in STRIKES[fault]:
            return None
        self.budget -= 1
        return fault

"""Random moves and faults, drawn from a seed's choices."""

from collections.abc import Collection
from itertools import islice

from ...spec.scenario import Fault, FaultPlan
from ...spec.schedule import STRIKES, GateKind, Label, Move
from ..choices import Choices

# A move looks at this many of the oldest gates, so that its cost does not grow with a step's width.
_WINDOW = 64
# In some runs one kind of gate lags, which uniform choice hardly ever lets it do for long.
_LAGGING: tuple[GateKind | None, ...] = (None, None, "router", "checkpoint")
# Nothing has happened yet at most loads. A task is half done at its router, and routers are few.
_FAULT_WEIGHTS: dict[GateKind, float] = {
    "load": 0.2,
    "node": 1,
    "router": 2.5,
    "checkpoint": 0.7,
    "writes": 0.7,
}


class SeededScheduler:
    def __init__(self, choices: Choices, plan: FaultPlan) -> None:
        self.choices = choices
        self.plan = plan
        self.budget = plan.budget
        self.together = choices.pick((0, 0, 0.2, 0.6))
        self.lagging = choices.pick(_LAGGING)
        self.fault_weights = _FAULT_WEIGHTS

    def next_move(self, parked: Collection[Label], clock: Label | None, *, may_fault: bool) -> Move:
        choices, gates = self.choices, list(parked if len(parked) <= _WINDOW else islice(parked, _WINDOW))
        if clock and (not gates or choices.below(len(gates) + 1) == len(gates)):
            return Move("release", clock)
        gate = gates[0]
        if several := len(gates) > 1:
            prompt = self.lagging and [each for each in gates if each.kind != self.lagging]
            gate = choices.pick(prompt or gates)
        action = self._fault(gate) if may_fault and self.budget else None
        return Move(
            action or "release", gate, several and choices.chance(self.together) and action != "crash"
        )

    def _fault(self, gate: Label) -> Fault | None:
        if not self.choices.chance(self.fault_weights[gate.kind] / self.plan.one_in):
            return None
        fitting: list[Fault] = [fault for fault in self.plan.kinds if gate.kind in STRIKES[fault]]
        if not fitting:
            return None
        self.budget -= 1
        return self.choices.pick(fitting)

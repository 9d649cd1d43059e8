"""Random moves and faults, drawn from a seed's choices."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Literal, NamedTuple

from ...spec.scenario import Fault, FaultPlan
from ...spec.schedule import STRIKES, GateKind, Label, Move
from ..choices import Choices
from .orders import by_priority, uniform

# A move looks at this many of the oldest gates, so that its cost does not grow with a step's width.
_WINDOW = 64
_SAVES = frozenset({"checkpoint", "writes"})
# Nothing has happened yet at most loads, and a task is half done at its router.
_KIND_WEIGHTS: dict[GateKind, int] = {"load": 1, "node": 4, "router": 7, "checkpoint": 4, "writes": 3}


class _Aim(NamedTuple):
    fault: Fault
    gate: Label
    # Whether it strikes as soon as the gate is parked, once nothing else can move, or in its turn.
    timing: Literal["first", "last", "in turn"]


class SeededScheduler:
    """The first fault is aimed at a gate of the `rehearsal`, a run without faults, if there is one.

    Left to chance at each move, it would mostly strike before anything had happened, or never.
    """

    def __init__(self, choices: Choices, plan: FaultPlan, rehearsal: Iterable[Move] = ()) -> None:
        self.choices = choices
        self.plan = plan
        self.budget = plan.budget
        self.together = choices.pick((0, 0, 0.2, 0.6))
        self.order = choices.pick((uniform, by_priority))(choices)
        self.aim = self._take_aim(rehearsal)

    def next_move(self, parked: Collection[Label], clock: Label | None, *, may_fault: bool) -> Move:
        choices, aim = self.choices, self.aim
        gates = list(islice(parked, _WINDOW))
        if aim and aim.gate in parked:
            if aim.timing == "first":
                gates, clock = [aim.gate], None
            elif aim.timing == "last" and len(gates) > 1 and aim.gate in gates:
                gates.remove(aim.gate)
        if clock and (not gates or choices.below(len(gates) + 1) == len(gates)):
            return Move("release", clock)
        gate = self.order(gates) if len(gates) > 1 else gates[0]
        action = self._fault(gate) if may_fault and self.budget else None
        together = len(parked) > 1 and choices.chance(self.together) and action != "crash"
        return Move(action or "release", gate, together)

    def _take_aim(self, rehearsal: Iterable[Move]) -> _Aim | None:
        """Each kind of gate gets its share, however few gates it has."""
        by_kind: dict[GateKind, list[Label]] = {}
        for move in rehearsal:
            by_kind.setdefault(move.gate.kind, []).append(move.gate)
        faults: list[Fault] = [fault for fault in self.plan.kinds if not STRIKES[fault].isdisjoint(by_kind)]
        if not faults:
            return None
        # A failure can set off more than any other fault: retries, handlers and the stopping of siblings.
        if "fail" in faults:
            faults.append("fail")
        fault = self.choices.pick(faults)
        # All that a crash leaves is the store, so only the saves tell one crash from another.
        useful = _SAVES if fault == "crash" and not _SAVES.isdisjoint(by_kind) else STRIKES[fault]
        kinds: list[GateKind] = [
            kind for kind in by_kind if kind in useful for _ in range(_KIND_WEIGHTS[kind])
        ]
        gate = self.choices.pick(by_kind[self.choices.pick(kinds)])
        return _Aim(fault, gate, self.choices.pick(("in turn", "first", "last", "last")))

    def _fault(self, gate: Label) -> Fault | None:
        fitting: list[Fault] = []
        if self.aim is None:
            if self.choices.chance(1 / self.plan.one_in):
                fitting = [fault for fault in self.plan.kinds if gate.kind in STRIKES[fault]]
        elif gate == self.aim.gate:
            fitting.append(self.aim.fault)
            self.aim = None
        if not fitting:
            return None
        self.budget -= 1
        return self.choices.pick(fitting)

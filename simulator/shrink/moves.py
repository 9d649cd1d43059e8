"""Simpler schedules."""

from collections.abc import Callable, Iterator

from attrs import evolve
from msgspec.structs import replace

from ...spec.scenario import Fault
from ...spec.schedule import STRIKES, Case, GateKind, Label, Move
from .trees import replaced, without_runs

_PLAINER: dict[str, tuple[Fault, ...]] = {
    "abort": ("fail",),
    "cancel": ("fail",),
    "stall": ("fail", "cancel"),
    "lose_ack": ("reject",),
}


def drop_order(case: Case) -> Iterator[Case]:
    yield evolve(case, schedule=())
    yield evolve(
        case,
        schedule=tuple(Move(move.action, move.gate) for move in case.schedule if move.action != "release"),
    )
    yield evolve(case, schedule=tuple(Move(move.action, move.gate) for move in case.schedule))


def drop_moves(case: Case) -> Iterator[Case]:
    return (evolve(case, schedule=fewer) for fewer in without_runs(case.schedule))


def simplify_faults(case: Case) -> Iterator[Case]:
    for place, move in enumerate(case.schedule):
        variants = [evolve(move, together=False)]
        if move.action != "release":
            strikes_task = move.gate.kind in ("node", "router")
            plainer = [fault for fault in _PLAINER.get(move.action, ()) if fault != "fail" or strikes_task]
            variants += [evolve(move, action=fault) for fault in plainer]
            variants += [
                evolve(move, gate=replace(move.gate, nth=nth)) for nth in range(min(2, move.gate.nth))
            ]
        yield from (evolve(case, schedule=replaced(case.schedule, place, each)) for each in variants)


def restage_fault(case: Case) -> Iterator[Case]:
    """One fault at a node's own first gate, in place of a whole order that led up to one."""
    faults = [move for move in case.schedule if move.action != "release"]
    if len(faults) != 1 or (len(case.schedule) == 1 and faults[0].gate.kind in ("node", "router")):
        return
    action, op = faults[0].action, faults[0].gate.op
    assert action != "release"
    for node in case.scenario.program.nodes if action not in ("reject", "lose_ack") else ():
        kinds: tuple[GateKind, ...] = ("router", "node") if node.router else ("node",)
        for kind in kinds:
            for fault in (action, "cancel") if action in ("fail", "abort", "stall") else (action,):
                if kind in STRIKES[fault]:
                    yield evolve(case, schedule=(Move(fault, Label(op, node.name, kind, 0)),))


def relabel(case: Case, change: Callable[[Label], Label | None]) -> Case:
    """Keep the schedule in step with an edit to the scenario. None drops a move."""
    moved = [(move, change(move.gate)) for move in case.schedule]
    return evolve(case, schedule=tuple(evolve(move, gate=gate) for move, gate in moved if gate))


def with_earlier_gates(case: Case) -> Iterator[Case]:
    """An edit that takes gates away leaves the later ones with lower numbers, so try those too."""
    yield case
    if any(move.gate.nth for move in case.schedule if move.action != "release"):
        yield relabel(case, lambda gate: replace(gate, nth=max(0, gate.nth - 1)))

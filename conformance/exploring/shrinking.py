"""Takes from a failing case every departure from the plain run that it can do without."""

from collections.abc import Callable, Iterator
from itertools import islice

from attrs import evolve

from ...simulator.application.schedule import CANCEL, CRASH, HOLD, KINDS, RELEASE, Case, Move
from ...simulator.shrink.search import reduce
from ...simulator.shrink.trees import without_runs

MAX_RUNS = 150
_SINGLE_HOLDS = 24


def shrink_case(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    passes = (_drop_wholesale, _drop_choices, _one_hold, _drop_moves, _plainer_faults)
    return reduce(case, passes, still_fails, max_runs=MAX_RUNS)


def _drop_wholesale(case: Case) -> Iterator[Case]:
    for keeps in (
        (),
        case.faults,
        tuple(move for move in case.moves if not move.is_fault),
        tuple(move for move in case.moves if move.action != RELEASE),
        tuple(move for move in case.moves if move.action != HOLD),
    ):
        yield evolve(case, moves=keeps)


def _drop_choices(case: Case) -> Iterator[Case]:
    return (evolve(case, choices=fewer) for fewer in without_runs(case.choices))


def _one_hold(case: Case) -> Iterator[Case]:
    """Most races need only that one strand is slow in one place."""
    gates = [move.gate for move in case.moves if not move.is_fault]
    if len(gates) > 1:
        likeliest = sorted(dict.fromkeys(reversed(gates)), key=lambda gate: not KINDS[gate.kind].inner)
        for gate in islice(likeliest, _SINGLE_HOLDS):
            yield evolve(case, moves=(Move(HOLD, gate), *case.faults))


def _drop_moves(case: Case) -> Iterator[Case]:
    return (evolve(case, moves=fewer) for fewer in without_runs(case.moves))


def _plainer_faults(case: Case) -> Iterator[Case]:
    for fault in case.faults:
        if fault.action == CANCEL:
            yield evolve(
                case, moves=tuple(Move(CRASH, move.gate) if move is fault else move for move in case.moves)
            )

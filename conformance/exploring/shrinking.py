"""Takes from a failing case every departure from the plain run that it can do without."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, islice

from attrs import evolve

from ...simulator.application.run import Run
from ...simulator.application.schedule import (
    CANCEL,
    CRASH,
    HOLD,
    KINDS,
    RELEASE,
    SAVE_KINDS,
    Case,
    Label,
    Move,
)
from ...simulator.shrink.search import reduce
from ...simulator.shrink.trees import without_runs

MAX_RUNS = 150
_SINGLE_HOLDS = 28
_OVERTAKEN = 4


def shrink_case(case: Case, run: Run, plain: Run, still_fails: Callable[[Case], bool]) -> Case:
    """`run` is a watched run of `case`."""
    one_hold = partial(_one_hold, overtaken=_overtaken(run, plain))
    passes = (_drop_wholesale, _drop_choices, one_hold, _drop_moves, _plainer_faults)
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


def _overtaken(run: Run, plain: Run) -> list[Label]:
    """The gates that `run` passed after one which the plain run passes later, those nearest its end first."""
    usual, seen = (
        [
            event.detail
            for event in each.events
            if event.what == "gate" and event.detail.kind not in SAVE_KINDS
        ]
        for each in (plain, run)
    )
    places = {gate: at for at, gate in enumerate(usual)}
    order = [places[gate] for gate in seen if gate in places]
    late = [place for place, reached in zip(order, accumulate(order, max), strict=True) if place < reached]
    return [usual[place] for place in sorted(late, reverse=True)]


def _one_hold(case: Case, overtaken: list[Label]) -> Iterator[Case]:
    """Most races need only that one strand is slow in one place."""
    gates = [move.gate for move in case.moves if not move.is_fault]
    if len(gates) > 1:
        likeliest = dict.fromkeys((*_inner_first(overtaken)[:_OVERTAKEN], *_inner_first(gates[::-1])))
        for gate in islice(likeliest, _SINGLE_HOLDS):
            yield evolve(case, moves=(Move(HOLD, gate), *case.faults))


def _inner_first(gates: list[Label]) -> list[Label]:
    return sorted(gates, key=lambda gate: not KINDS[gate.kind].inner)


def _drop_moves(case: Case) -> Iterator[Case]:
    return (evolve(case, moves=fewer) for fewer in without_runs(case.moves))


def _plainer_faults(case: Case) -> Iterator[Case]:
    for fault in case.faults:
        if fault.action == CANCEL:
            yield evolve(
                case, moves=tuple(Move(CRASH, move.gate) if move is fault else move for move in case.moves)
            )

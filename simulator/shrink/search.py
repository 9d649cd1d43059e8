"""Greedy reduction, bounded in runs so that its result never depends on the machine."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from ...spec.errors import BadInput
from ...spec.schedule import Case
from ...spec.validation import validate_scenario
from . import calls, graphs, moves
from .cost import is_affordable

T = TypeVar("T", bound=Hashable)
# Gives variants that are each strictly simpler, the most promising first.
Pass = Callable[[T], Iterator[T]]

MAX_RUNS = 600

# Those that remove most for one run come first.
_PASSES: tuple[Pass[Case], ...] = (
    moves.drop_order,
    calls.reset_options,
    calls.lower_limit,
    graphs.strip_nodes,
    graphs.drop_nodes,
    calls.drop_ops,
    moves.drop_moves,
    graphs.hoist_subgraph,
    graphs.drop_keys,
    graphs.drop_actions,
    graphs.straighten,
    graphs.simplify_keys,
    graphs.simplify_fields,
    calls.simplify_ops,
    moves.simplify_faults,
    moves.restage_fault,
    graphs.inline,
    graphs.drop_questions,
)


def shrink(
    case: Case, still_fails: Callable[[Case], bool], *, keep_names: bool = False, max_runs: int = MAX_RUNS
) -> Case:
    """`keep_names` is for a graph that the user wrote, whose names mean something."""
    passes = _PASSES if keep_names else (*_PASSES, graphs.plain_names, graphs.sort_nodes)

    def is_worth_a_run(variant: Case) -> bool:
        return _is_valid(variant) and is_affordable(variant.scenario, case.scenario)

    return reduce(case, passes, still_fails, is_valid=is_worth_a_run, max_runs=max_runs)


def reduce(
    start: T,
    passes: Sequence[Pass[T]],
    still_fails: Callable[[T], bool],
    *,
    is_valid: Callable[[T], bool] = lambda _: True,
    max_runs: int = MAX_RUNS,
) -> T:
    """Apply the passes in turn until none helps, or the runs are used up."""
    best, tried, runs = start, {start}, 0
    improved = True
    while improved:
        improved = False
        for simplify in passes:
            passed_over, variants = 0, simplify(best)
            while (variant := next(variants, None)) is not None:
                fresh = variant not in tried and is_valid(variant)
                tried.add(variant)
                if fresh and runs == max_runs:
                    return best
                runs += fresh
                if fresh and still_fails(variant):
                    # Those before it have just failed to help, so go on from the same place.
                    best, improved = variant, True
                    variants = islice(simplify(best), passed_over, None)
                else:
                    passed_over += 1
    return best


def _is_valid(case: Case) -> bool:
    try:
        validate_scenario(case.scenario)
    except BadInput:
        return False
    return True

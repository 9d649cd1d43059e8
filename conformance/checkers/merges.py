"""Between steps: every write applied once, in path order, and conflicts refused."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, permutations
from typing import Any, cast

from ...spec.program import ONE_STEP_KINDS, KeyKind
from ...spec.values import Values, canonical, lasting
from ..merging import States, find_conflict, merge, modelled
from ..record import Output, Record
from ..violation import Violation

_MAX_ORDERS = 40_320


def check(record: Record, states: States) -> Iterator[Violation]:
    for step, predicted in states.predicted.items():
        assert step.previous is not None
        kinds = step.level.kinds
        outputs = states.outputs[step]
        if len(outputs) > 1 and (
            key := find_conflict(kinds, [modelled(kinds, output.writes) for output in outputs])
        ):
            message = f"Two tasks wrote {key} in one step, and the run went on."
            yield Violation("conflict-rejected", "accepted", step.at, message, "an error", "the next step")
            continue
        if (seen := states.first_seen(step)) is None:
            continue
        at, observed, reader = seen
        # An output may still show a one-step value from the last step that wrote anything.
        expected = lasting(kinds, predicted) if step.checkpoint is None else predicted
        if observed != expected:
            key = next(key for key in kinds if observed.get(key) != expected.get(key))
            clause, symptom = _classify(kinds[key], expected.get(key), observed.get(key))
            if kinds[key] == "fold":
                before = states.at(step.previous, step.at) or {}
                if observed.get(key) in _folds_in_any_order(key, before, outputs):
                    clause, symptom = "merge-order", "reordered"
            message = f"After step {step.previous.number}, {key} is not what that step's writes make it."
            yield Violation(clause, symptom, at, message, expected, observed, reader)


def _folds_in_any_order(key: str, before: Values, outputs: list[Output]) -> Iterator[Any]:
    """A fold is a hash, so only trying the orders tells a reordered write from a lost one."""
    held = {key: before[key]} if key in before else {}
    for order in islice(permutations(each.writes for each in outputs if key in each.writes), _MAX_ORDERS):
        yield merge({key: "fold"}, held, order, is_step=True).get(key)


def _classify(kind: KeyKind, expected: Any, observed: Any) -> tuple[str, str]:
    if kind in ONE_STEP_KINDS and expected is None:
        return "ephemeral-lasts-one-step", "still there"
    if isinstance(expected, list) and isinstance(observed, list):
        wanted = Counter(map(canonical, cast(list[Any], expected)))
        found = Counter(map(canonical, cast(list[Any], observed)))
        if wanted == found:
            return "merge-order", "reordered"
        if not wanted - found:
            return "writes-apply-once", "extra write"
    return "writes-visible-next-step", "wrong value"

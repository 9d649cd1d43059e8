"""What the state should be, worked out from a trace alone.

This says in the program's terms what the engine's channels do, and shares no code with them, so
that the checkers can judge the reference engine too.
"""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from ..spec.program import LASTING_KINDS, ONE_STEP_KINDS, ONE_WRITE_KINDS, KeyKind
from ..spec.values import Kinds, Overwrite, Values, fold
from .record import Output, Record, Step

# Whether the other kinds hold a value depends on more than the last step's writes.
_MODELLED_KINDS = LASTING_KINDS | ONE_STEP_KINDS


def modelled(kinds: Kinds, values: Values) -> Values:
    return {key: value for key, value in values.items() if kinds.get(key) in _MODELLED_KINDS}


def find_conflict(kinds: Kinds, batches: Iterable[Values]) -> str | None:
    """A key that is given two writes that it cannot merge."""
    taken: set[str] = set()
    for writes in batches:
        for key, value in writes.items():
            if kinds.get(key) in ONE_WRITE_KINDS or type(value) is Overwrite:
                if key in taken:
                    return key
                taken.add(key)
    return None


def merge(kinds: Kinds, before: Values, batches: Sequence[Values], *, is_step: bool) -> Values:
    """`batches` hold one task's writes each. A step makes one-step values expire."""
    after = {key: value for key, value in before.items() if not (is_step and kinds[key] in ONE_STEP_KINDS)}
    written: dict[str, list[Any]] = {}
    for writes in batches:
        for key, value in writes.items():
            if kinds.get(key) in _MODELLED_KINDS:
                written.setdefault(key, []).append(value)
    for key, values in written.items():
        after[key] = _merge_key(kinds[key], before.get(key), values)
    return after


def _merge_key(kind: KeyKind, held: Any, values: list[Any]) -> Any:
    for value in values:
        if type(value) is Overwrite:
            return value.overwrite
    if kind == "fold":
        for value in values:
            held = value if held is None else fold(held, value)
        return held
    if kind in ("append", "delta", "accumulate", "topic"):
        kept = cast(list[Any], held) if isinstance(held, list) and kind != "topic" else []
        return kept + [item for value in values for item in value]
    return values[-1]


class States:
    """The state that each step began with, as far as the trace tells."""

    def __init__(self, record: Record) -> None:
        self.record = record
        # What the tasks of the step before gave, where the trace shows all of it.
        self.outputs: dict[Step, list[Output]] = {}
        # What the step before should have left.
        self.predicted: dict[Step, Values] = {}
        # That, or failing that what the step was first seen to hold.
        self.initial: dict[Step, Values] = {}
        for step in record.steps:
            if (predicted := self._predict(step)) is not None:
                self.predicted[step] = self.initial[step] = predicted
            elif (seen := self.first_seen(step)) is not None:
                self.initial[step] = seen[1]

    def at(self, step: Step, at: int) -> Values | None:
        """With the caller's updates up to event `at`. None if unknown, or if one may have been lost."""
        values = self.initial.get(step)
        commands = self.record.commands.get(step.checkpoint) if step.checkpoint is not None else None
        if values is None or not commands:
            return values
        sent = [call for call in commands if call.at < at]
        if any(call.returned.outcome != "returned" and call.until < at for call in sent):
            return None
        return merge(step.level.kinds, values, [call.request.values for call in sent], is_step=False)

    def first_seen(self, step: Step) -> tuple[int, Values, str | None] | None:
        """When, with what, and by which task a step's state was seen before any update reached it."""
        if step.shown and (step.checkpoint is None or step.call.is_calm) and not step.partial:
            return step.at, modelled(step.level.kinds, step.shown.values), None
        if step.shown_again and not step.partial and step.shown_again[0] < self.record.horizon:
            at, state = step.shown_again
            return at, modelled(step.level.kinds, state.values), None
        commands = self.record.commands.get(step.checkpoint)
        for task in step.tasks.values():
            if task.is_pulled:
                first = task.attempts[0]
                if first.at >= self.record.horizon or (commands and commands[0].at < first.at):
                    return None
                return first.at, modelled(step.level.kinds, first.read), task.path
        return None

    def _predict(self, step: Step) -> Values | None:
        previous = step.previous
        if previous is None or step.level.hides_tasks:
            return None
        if (outputs := self.record.outputs(previous, step.at)) is None:
            return None
        self.outputs[step] = outputs
        if (before := self.at(previous, step.at)) is None:
            return None
        return merge(step.level.kinds, before, [output.writes for output in outputs], is_step=True)

"""Values that a node changed in place, or that did not survive their checkpoint."""

from collections.abc import Callable, Sequence
from typing import Any

from ...simulator.application.frozen import Typed
from ...simulator.application.run import Change
from ...simulator.application.script import node_name
from .differences import differences, path_text, shown
from .problems import Problem

_KEY_NAMES = {"__pregel_tasks": "a Send's argument", "__return__": "a task's result", "__end__": "the result"}


def changed_value(change: Change, is_ignored: Callable[[Sequence[Any]], bool]) -> Problem | None:
    if change.cause == "engine":
        return None
    key = _KEY_NAMES.get(change.key, change.key)
    if change.cause == "unserialisable":
        if is_ignored([key]):
            return None
        evidence = ("value", shown(change.before)), ("error", change.after)
        return Problem(
            "graph-checkpoint",
            frozenset({f"stored {key}"}),
            f"The value of {key} cannot be saved.",
            evidence,
        )
    found = (each for each in differences(change.before, change.after, path=(key,)))
    if (first := next((each for each in found if not is_ignored(each.path)), None)) is None:
        return None
    if change.cause == "mutated":
        node = node_name(change.task)
        evidence = ("before", shown(first.plain)), ("after", shown(first.other))
        message = f"{node} changes {path_text(first.path)} in place."
        return Problem("graph-mutation", frozenset({f"{key} mutated by {node}"}), message, evidence)
    changed = "type" if _type_of(first.plain) != _type_of(first.other) else "value"
    message = f"{path_text(first.path)} comes back from its checkpoint with another {changed}."
    evidence = ("saved", shown(first.plain)), ("loaded", shown(first.other))
    return Problem("graph-checkpoint", frozenset({f"stored {key}"}), message, evidence)


def _type_of(frozen: object) -> str:
    return frozen.type if type(frozen) is Typed else type(frozen).__name__

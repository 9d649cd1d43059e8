"""What generated nodes do, apart from where they lead."""

from typing import Any

from ...spec.program import (
    ONE_WRITE_KINDS,
    REDUCER_KINDS,
    Action,
    Ask,
    Call,
    Emit,
    Fail,
    Function,
    Key,
    Retry,
    Sleep,
    Subgraph,
    Write,
)
from ..choices import Choices

# A node under construction: the keyword arguments of `Node`.
Draft = dict[str, Any]

_FUNCTION_NAMES = ("f", "g", "h")


def generate_actions(choices: Choices, on: frozenset[str], *, call_depth: int) -> list[Action]:
    actions: list[Action] = []
    if "ask" in on and choices.chance(0.45):
        actions += [Ask()] * choices.pick((1, 1, 1, 2, 2, 3))
    if "emit" in on and choices.chance(0.4):
        for _ in range(choices.pick((1, 1, 2))):
            insert(choices, actions, Emit())
    if "sleep" in on and choices.chance(0.3):
        insert(choices, actions, Sleep(choices.between(1, 5)))
    if call_depth and "call" in on and choices.chance(0.55):
        for _ in range(choices.pick((1, 1, 1, 2))):
            names = _FUNCTION_NAMES[: choices.pick((1, 1, 2, 2, 3))]
            insert(choices, actions, Call(tuple([_function(choices, on, n, call_depth - 1) for n in names])))
    return actions


def insert(choices: Choices, actions: list[Action], action: Action) -> None:
    actions.insert(choices.below(len(actions) + 1), action)


def generate_cached(choices: Choices, on: frozenset[str], actions: list[Action]) -> bool:
    if "cache" not in on or any(isinstance(action, Call | Subgraph) for action in actions):
        return False
    # A run is judged only until cached work that asks has a result.
    return choices.chance(0.25 if Ask() in actions else 0.6)


def generate_retries(choices: Choices, on: frozenset[str]) -> tuple[Retry, ...]:
    if "retry" not in on or not choices.chance(0.75):
        return ()
    general = Retry(choices.between(2, 3))
    if choices.chance(0.35):
        specific = Retry(choices.between(1, 3), choices.pick(("injected", "planned", "timeout")))
        return (specific, general) if "retry-list" in on and choices.chance(0.6) else (specific,)
    return (general,)


def generate_writes(
    choices: Choices, on: frozenset[str], keys: tuple[Key, ...], taken: set[str], *, repeated: bool = False
) -> tuple[Write, ...]:
    """`taken` collects the keys that would reject a second write, to keep conflicts rare."""
    writes: list[Write] = []
    for place, key in enumerate(keys):
        if not choices.chance(0.45 if place else 0.7):
            continue
        form = "token"
        if "constant" in on and choices.chance(0.3):
            form = "constant"
        elif (
            "overwrite" in on
            and key.kind in REDUCER_KINDS
            and choices.chance(0.7 if "conflicts" in on else 0.3)
        ):
            form = "overwrite"
        if key.kind in ONE_WRITE_KINDS or form == "overwrite":
            if "conflicts" not in on and (repeated or (key.name in taken and choices.chance(0.85))):
                continue
            taken.add(key.name)
        writes.append(Write(key.name, form))
    return tuple(writes)


def _function(choices: Choices, on: frozenset[str], name: str, call_depth: int) -> Function:
    actions = generate_actions(choices, on, call_depth=call_depth) if choices.chance(0.5) else []
    if "planned-failure" in on and choices.chance(0.05):
        actions.append(Fail(2))
    cached = generate_cached(choices, on, actions)
    return Function(name, tuple(actions), generate_retries(choices, on), cached)

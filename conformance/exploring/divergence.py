"""Finds the task at which a watched run first parts from the plain one."""

from collections import defaultdict
from typing import Any, Literal, NamedTuple

from ...simulator.application.frozen import Typed
from ...simulator.application.run import Attempt, Run
from .differences import ABSENT, Difference, differences


class Divergence(NamedTuple):
    attempt: Attempt
    # It was given something else; it was given the same and returned something else; or that, on a rerun.
    how: Literal["read", "wrote", "rewrote"]
    difference: Difference | None


def first_divergence(run: Run, plain: Run, shifted: Run, unsteady: frozenset[str]) -> Divergence | None:
    """`unsteady` are the state keys to leave out."""
    known: dict[str, list[tuple[Attempt, Attempt | None]]] = defaultdict(list)
    later = iter(shifted.attempts)
    for attempt in plain.attempts:
        twin = next(later, None)
        known[attempt.visit].append((attempt, twin if twin and twin.visit == attempt.visit else None))
    runs_of: dict[str, int] = defaultdict(int)
    for event in run.events:
        if event.what == "began":
            attempt = event.detail
            runs_of[attempt.visit] += 1
            if not known[attempt.visit]:
                return Divergence(attempt, "read", None)
            if difference := _against(attempt, known[attempt.visit], "read", unsteady):
                return Divergence(attempt, "read", difference)
        elif event.what == "ended" and (attempt := event.detail[0]).outcome == "returned":
            again = runs_of[attempt.visit] > len(known[attempt.visit])
            if difference := _against(attempt, known[attempt.visit], "wrote", unsteady):
                return Divergence(attempt, "rewrote" if again else "wrote", difference)
    return None


def _against(
    attempt: Attempt, known: list[tuple[Attempt, Attempt | None]], part: str, unsteady: frozenset[str]
) -> Difference | None:
    """None if it agrees with any of the plain run's executions of that task."""
    first = None
    for plain, shifted in reversed(known):
        three = (_keyed(getattr(each, part), part) if each else ABSENT for each in (plain, attempt, shifted))
        found = next(
            (each for each in differences(*three) if not each.path or each.path[0] not in unsteady), None
        )
        if found is None:
            return None
        first = first or found
    return first


def _keyed(value: Any, part: str) -> Any:
    if part == "read" or value is None:
        return value.content if type(value) is Typed else value
    by_channel: dict[str, list[Any]] = defaultdict(list)
    for channel, written in value:
        by_channel[channel].append(written)
    return {channel: each[0] if len(each) == 1 else each for channel, each in by_channel.items()}

"""Ways to pick which parked gate goes next."""

from collections.abc import Callable, Collection

from ...spec.schedule import SAVER_GATES, GateKind, Label
from ..choices import Choices

# Takes the parked gates, oldest first.
Order = Callable[[list[Label]], Label]

_LAGGING: tuple[Collection[str], ...] = (("router",), SAVER_GATES, ("checkpoint",))


def uniform(choices: Choices) -> Order:
    return choices.pick


def by_priority(choices: Choices) -> Order:
    """One task runs far ahead of another, which uniform choice hardly ever lets it do.

    Burckhardt, Kothari, Musuvathi and Nagarakatte, "A Randomized Scheduler with Probabilistic
    Guarantees of Finding Bugs", ASPLOS 2010. A run's length is not known beforehand, so each move
    has a small chance of being a change point.
    """
    priorities: dict[tuple[str, GateKind], float] = {}
    lagging = choices.pick(_LAGGING)

    def priority(gate: Label) -> float:
        key = gate.task, gate.kind
        if key not in priorities:
            priorities[key] = choices.draw() - (gate.kind in lagging)
        return priorities[key]

    def pick(parked: list[Label]) -> Label:
        gate = max(parked, key=priority)
        if choices.chance(0.05):
            priorities[gate.task, gate.kind] -= 1
        return gate

    return pick

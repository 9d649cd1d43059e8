"""A trace cut into its calls."""

from typing import TypeVar

from attrs import define

from ...spec import trace as kinds
from ...spec.trace import Called, Event, Returned, Snapshot, Started, StateRead, Trace
from .naming import point_of

_E = TypeVar("_E")

# The class that a script sees for each kind of error. Any other kind is the name of its class.
_ERROR_CLASSES = {
    kinds.PLANNED: "Planned",
    kinds.INJECTED: "Injected",
    kinds.ABORTED: "NodeCancelledError",
    kinds.NODE_TIMED_OUT: "NodeTimeoutError",
    kinds.STEP_TIMED_OUT: "TimeoutError",
    kinds.SAVER_FAILED: "SaverDown",
    kinds.CONFLICT: "InvalidUpdateError",
    kinds.OUT_OF_STEPS: "GraphRecursionError",
    kinds.REFUSED: "RuntimeError",
    "cancelled": "CancelledError",
    "drained": "GraphDrained",
}


def error_class(kind: str) -> str:
    return _ERROR_CLASSES.get(kind, kind)


@define
class Episode:
    """One call, and all up to the next. `at` is the index of its first event in the trace."""

    number: int
    at: int
    called: Called
    events: list[Event]

    def all(self, kind: type[_E]) -> list[_E]:
        return [event for event in self.events if isinstance(event, kind)]

    def starts(self, point: str) -> list[Started]:
        return [each for each in self.all(Started) if point_of(each.who.task, each.part) == point]

    @property
    def returned(self) -> Returned:
        return self.all(Returned)[-1]

    @property
    def state(self) -> Snapshot | None:
        return next((each.snapshot for each in self.all(StateRead)), None)

    @property
    def raised(self) -> str | None:
        """The class of the exception that ended the call."""
        outcome = self.returned.outcome
        if outcome in ("raised", "cancelled", "drained"):
            return error_class(self.returned.error or outcome)
        return None

    @property
    def ending(self) -> str:
        """As the script's `ending` puts it."""
        return f"raised {self.raised}" if self.raised else self.returned.outcome


def episodes_of(trace: Trace) -> list[Episode]:
    episodes: list[Episode] = []
    for at, event in enumerate(trace.events):
        if isinstance(event, Called):
            episodes.append(Episode(len(episodes), at, event, []))
        if episodes:
            episodes[-1].events.append(event)
    return episodes

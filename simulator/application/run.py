"""What was seen of one run."""

from typing import Any, Literal, NamedTuple

from attrs import Factory, define
from xxhash import xxh3_64_hexdigest

from ..traffic.ledger import Ledger
from ..traffic.messages import Response
from .schedule import Case, Label, Move


@define(eq=False)
class Attempt:
    """One execution of a task. `began` and `ended` are indexes of events."""

    node: str
    path: str
    # The same for each execution of one task, in every schedule, and new when a loop comes round again.
    visit: str
    task_id: str
    namespace: str
    checkpoint: str
    step: int
    is_call: bool
    began: int
    ended: int | None = None
    outcome: Literal["running", "returned", "interrupted", "failed", "stopped"] = "running"
    # It failed or was stopped with writes in hand, which is to say in its router.
    in_router: bool = False
    # Frozen, and only in a watched run.
    read: Any = None
    wrote: Any = None

    @property
    def remembers(self) -> bool:
        """Whether it is in a subgraph with `checkpointer=True`, whose namespace names no task."""
        return bool(self.namespace) and ":" not in self.namespace


class Event(NamedTuple):
    what: Literal["call", "gate", "fault", "began", "ended", "stored", "answer", "timeout", "outcome"]
    task: str
    detail: Any = None


class Stored(NamedTuple):
    """A checkpoint, or with a `task_id` that task's result."""

    namespace: str
    checkpoint: str
    step: int = 0
    source: str = ""
    task_id: str | None = None


class Change(NamedTuple):
    """A value that should have stayed as it was. `before` and `after` are frozen."""

    cause: Literal["mutated", "serialised", "unserialisable", "engine"]
    task: str
    key: str
    before: Any
    after: Any
    # The one that the engine changed.
    checkpoint: str = ""


class Choice(NamedTuple):
    taken: int
    among: int


@define(eq=False)
class Run:
    watched: bool = False
    events: list[Event] = Factory(list[Event])
    attempts: list[Attempt] = Factory(list[Attempt])
    # In a watched run, every gate that was reached, with the faults that could have struck there.
    gates: dict[Label, tuple[str, ...]] = Factory(dict[Label, tuple[str, ...]])
    # And where in the application each inner gate is.
    places: dict[Label, str] = Factory(dict[Label, str])
    moves: list[Move] = Factory(list[Move])
    choices: dict[str, Choice] = Factory(dict[str, Choice])
    changes: list[Change] = Factory(list[Change])
    # The state after each step and at the end, live, and frozen at the end of each turn.
    steps: list[Any] = Factory(list[Any])
    state: Any = None
    ends: list[Any] = Factory(list[Any])
    # Questions that no answer matched, by node.
    waiting: list[tuple[str, Any]] = Factory(list[tuple[str, Any]])
    error: BaseException | None = None
    # Why it could not go on, and where each strand stood.
    stuck: str | None = None
    stuck_at: list[str] = Factory(list[str])
    # In a watched run that is stuck, the tasks that called a @task which LangGraph never started.
    starved: list[str] = Factory(list[str])
    # Why it says nothing about the graph.
    not_covered: str | None = None
    # If that is for want of a recorded request, how the request differs from those that were recorded.
    unrecorded: str | None = None
    ledger: Ledger = Factory(Ledger)
    # The HTTP responses that each visit got, in order.
    responses: dict[str, list[Response]] = Factory(dict[str, list[Response]])
    # False once a fault was absorbed or a turn given up, after which it need not end like any other run.
    comparable: bool = True
    # What the factory returned beside the graph.
    outside: Any = None
    # State keys that are never stored, and those that the engine computes.
    untracked: frozenset[str] = frozenset()
    managed: frozenset[str] = frozenset()

    @property
    def case(self) -> Case:
        """Replays this run exactly."""
        return Case(tuple(self.moves), self.departing_choices)

    @property
    def departing_choices(self) -> tuple[tuple[str, int], ...]:
        return tuple(sorted((key, choice.taken) for key, choice in self.choices.items() if choice.taken))

    @property
    def faults(self) -> list[Move]:
        return [move for move in self.moves if move.is_fault]

    @property
    def resumed(self) -> bool:
        """Whether any call went on from a checkpoint."""
        return sum(event.what == "call" for event in self.events) > 1

    def digest(self) -> str:
        order = [(attempt.path, attempt.outcome, attempt.ended) for attempt in self.attempts]
        return xxh3_64_hexdigest(ascii((order, self.ends, type(self.error).__name__, self.stuck)).encode())

"""What can be seen of a run from outside the engine.

Checkpoints and interrupts are numbered in order of first sight, and errors are given by kind, so
a trace holds nothing that varies between two runs of one seed. Nor does it hold a cycle, so the
collector is told to pass its parts by.
"""

from typing import Any, Literal, NamedTuple

from attrs import define, field
from msgspec import Struct
from msgspec.json import Encoder
from xxhash import xxh3_64_hexdigest

from .scenario import Scenario, StreamMode
from .schedule import Move
from .values import Values

# A digest does not depend on the order in which an event's fields are declared.
_encode_sorted = Encoder(order="sorted").encode

Part = Literal["node", "router", "handler", "function"]

# Why a task or a call failed. An error that fits none of these goes by the name of its type.
PLANNED = "planned"
INJECTED = "injected"
ABORTED = "aborted"
NODE_TIMED_OUT = "timeout"
STEP_TIMED_OUT = "step timeout"
SAVER_FAILED = "saver"
CONFLICT = "conflict"
OUT_OF_STEPS = "recursion limit"
REFUSED = "refused"
# Those that a fault causes, and that a second try need not meet.
FAULT_ERRORS = frozenset({INJECTED, ABORTED, NODE_TIMED_OUT, STEP_TIMED_OUT, SAVER_FAILED})
KNOWN_ERRORS = FAULT_ERRORS | {PLANNED, CONFLICT, OUT_OF_STEPS, REFUSED}
# Those that a retry policy can match.
RETRYABLE_ERRORS = frozenset({PLANNED, INJECTED, NODE_TIMED_OUT})


class Actor(Struct, frozen=True, array_like=True, gc=False):
    """A task, with the checkpoint it runs from and the engine's number for that step."""

    task: str
    checkpoint: int
    step: int


class Send(NamedTuple):
    node: str
    arg: Values


class Result(Struct, gc=False):
    """What a node, router, handler or function returned."""

    writes: Values
    to: tuple[str, ...] = ()
    sends: tuple[Send, ...] = ()
    to_parent: bool = False
    # The token of the task, which is all that a function returns.
    token: str = ""


class Question(NamedTuple):
    text: str
    id: int


class Reply(NamedTuple):
    question: Question
    value: Any


class Request(Struct, frozen=True, gc=False):
    """One call on the engine: an op of the script, resolved against the state of the thread."""

    kind: Literal["invoke", "resume", "fork", "update"]
    # The input of `invoke`, or the update of the others.
    values: Values = {}
    goto: tuple[str, ...] = ()
    replies: tuple[Reply, ...] = ()
    bare: bool = False
    checkpoint: int | None = None
    as_node: str | None = None
    # The subgraph that is forked or updated, as the nodes down to it.
    within: tuple[str, ...] = ()
    # The second node of an update.
    beside: str | None = None

    @property
    def as_nodes(self) -> tuple[str | None, ...]:
        return (self.as_node, self.beside) if self.beside else (self.as_node,)


class Snapshot(Struct, frozen=True, gc=False):
    """What `get_state` shows of one checkpoint. Tasks that run from it belong to step `step + 1`."""

    checkpoint: int | None = None
    step: int = -2
    source: str = ""
    values: Values = {}
    next: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    # Set when the engine raised instead.
    error: str | None = None


class Called(Struct, gc=False):
    op: int
    request: Request
    recovery: bool = False


class Started(Struct, gc=False):
    who: Actor
    part: Part
    read: Values


class Reread(Struct, gc=False):
    """The task's input changed under it while it was parked."""

    who: Actor
    read: Values


class Ended(Struct, gc=False):
    who: Actor
    part: Part
    outcome: Literal["returned", "interrupted", "failed", "stopped"]
    result: Result | None = None
    error: str | None = None
    # It was stopped with the reason that the caller gave for cancelling.
    told: bool = False


class Asked(Struct, gc=False):
    who: Actor
    question: str


class Answered(Struct, gc=False):
    who: Actor
    question: str
    answer: Any


class Emitted(Struct, gc=False):
    who: Actor
    payload: str


class FunctionsReturned(Struct, gc=False):
    who: Actor
    # What the task was given for each call, by the call's path.
    results: Values


class ChildReturned(Struct, gc=False):
    who: Actor
    output: Values


class Saved(Struct, gc=False):
    """A saver call took effect. `task` is the scope of a checkpoint, or the owner of writes."""

    kind: Literal["checkpoint", "writes"]
    task: str
    checkpoint: int
    acknowledged: bool
    # The writes hold a result, rather than an error or a question.
    final: bool = False


class Chunk(Struct, gc=False):
    """`name` is the node of an `updates` or `tasks` chunk, or the checkpoint of a `checkpoints` one."""

    mode: StreamMode
    data: Any
    name: str | int = ""

    @property
    def is_of_function(self) -> bool:
        """Its data is then the function's token, where a node's is its writes."""
        return self.mode == "updates" and isinstance(self.data, str)


class Faulted(Struct, gc=False):
    move: Move


Outcome = Literal["returned", "raised", "cancelled", "drained", "crashed", "hung"]


class Returned(Struct, frozen=True, gc=False):
    outcome: Outcome
    # None unless `invoke` returned.
    values: Values | None = None
    # None when no stream mode in use shows them.
    questions: tuple[Question, ...] | None = None
    error: str | None = None


class StateRead(Struct, gc=False):
    snapshot: Snapshot


class HistoryRead(Struct, gc=False):
    op: int
    # Newest first.
    snapshots: tuple[Snapshot, ...]
    within: tuple[str, ...] = ()


class Evicted(Struct, gc=False):
    pass


Event = (
    Called
    | Started
    | Reread
    | Ended
    | Asked
    | Answered
    | Emitted
    | FunctionsReturned
    | ChildReturned
    | Saved
    | Chunk
    | Faulted
    | Returned
    | StateRead
    | HistoryRead
    | Evicted
)


@define
class Trace:
    scenario: Scenario
    events: list[Event]
    # Every move that was made, which is the schedule that replays this run.
    moves: list[Move]
    # How many events there were each time the engine was woken.
    wakeups: list[int]
    # Whether each move released the oldest gate, alone.
    in_default_order: bool = False
    # What each unforeseen error said and where. It varies with the release, so it is in no digest.
    errors: dict[str, str] = field(factory=dict[str, str])

    def digest(self) -> str:
        return xxh3_64_hexdigest(_encode_sorted(self.events))

    def count_tasks(self) -> int:
        return len([event for event in self.events if type(event) is Started and event.part != "router"])

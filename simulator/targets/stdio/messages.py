"""Every message of the stdio protocol. The JSON Schema, with its prose, is generated from these.

The two sides take turns. We send one line, an `Orders`; the adapter carries out all its commands,
lets the engine run until nothing can move, and sends one line back, a `Report`.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ....spec.profile import Profile
from ....spec.program import KeyKind
from ....spec.scenario import Durability, Spelling, StreamMode
from ....spec.trace import Part

VERSION = 1

Values = Annotated[
    dict[str, Any],
    Meta(
        description='State keys and their values. {"overwrite": v} is a write that replaces a reducer\'s '
        'value, and {"fold": [a, b, ...]} is the value of a fold key that has merged a, b, ... in that order.'
    ),
]
Within = Annotated[
    list[str],
    Meta(
        description="The nodes down to a subgraph. The run that is meant is the first by the newest task "
        "that stored one. Empty for the top level, and always so without the feature within-subgraph."
    ),
]
Handle = Annotated[int, Meta(description="Chosen by the adapter, and not used twice in one run.")]
TaskPath = Annotated[
    str,
    Meta(
        description="`node`, or `node:i` for the step's Send i; then `:handler` for its error handler. "
        "Inside a subgraph, the path of the task that invoked it and `|` come first."
    ),
]
ErrorKind = Annotated[
    str,
    Meta(
        description="The `error` of the `raise` command behind it; `conflict`, `recursion limit`, `timeout`, "
        "`step timeout`, `saver` or `refused`; or else the name of the error's type."
    ),
]


class _Data(Struct, forbid_unknown_fields=True):
    pass


class _Message(_Data, tag_field="type", tag=str.lower):
    pass


class Key(_Data):
    """A state key. A barrier waits for its `writers`."""

    name: str
    kind: KeyKind
    writers: list[str]


class RetryPolicy(_Data):
    """`attempts` counts the first try. `on` lists the error kinds that are retried."""

    attempts: int
    on: list[str]
    interval: int


class Child(_Data):
    """A subgraph, whose checkpoints belong to the invoking `task`, to the `thread`, or to `none`."""

    graph: Graph
    memory: Literal["task", "thread", "none"]


class Node(_Data):
    """How a node is wired. What it does is told to its body, command by command."""

    name: str
    edges: list[str]
    router: bool
    handler: bool
    retries: list[RetryPolicy]
    defer: bool
    cached: bool
    timeout: int | None
    child: Child | None
    watches: list[str]


class Join(_Data):
    sources: list[str]
    target: str


class Graph(_Data):
    """Times are in virtual seconds. A breakpoint list of just "*" means every node."""

    style: Literal["graph", "pregel", "entrypoint"]
    keys: list[Key]
    nodes: list[Node]
    entry: list[str]
    joins: list[Join]
    interrupt_before: list[str]
    interrupt_after: list[str]
    step_timeout: int | None


class Send(_Data):
    node: str
    arg: Values


class Result(_Data):
    """A node's update and goto, a router's destinations, or the `token` that a function returns."""

    writes: Values = {}
    to: list[str] = []
    sends: list[Send] = []
    to_parent: bool = False
    token: str = ""


class Function(_Data):
    """One call of a functional-API task. Its body reports `task` as its path."""

    name: str
    task: str
    arg: Values
    retries: list[RetryPolicy]
    cached: bool


class Question(_Data):
    """A pending interrupt, with the engine's own id for it."""

    text: str
    id: str


class Answer(_Data):
    question: Question
    value: Any


class State(_Data):
    """What the engine shows of one checkpoint. The tasks that run from it belong to step `step + 1`."""

    checkpoint: str
    step: int
    source: str
    values: Values
    next: list[str]
    questions: list[Question] = []


# Commands, from us to the adapter.


class Open(_Message):
    """Forget the last run. Build this graph on a new thread, with an empty store and cache.

    `counterpart` asks for the engine's other interface, and is true only if the greeting declared one.
    `spellings` are features that the greeting declared, each another way to say the same to the engine.
    """

    graph: Graph
    saver: Literal["instant", "slow", "none"]
    durability: Durability
    streams: list[StreamMode]
    max_concurrency: int | None
    recursion_limit: int
    spellings: list[Spelling]
    counterpart: bool


class Begin(_Message):
    """Begin a call on the engine, and report its end with `finished`. `values` is its input or update."""

    kind: Literal["invoke", "resume", "fork", "update"]
    values: Values
    goto: list[str]
    answers: list[Answer]
    bare: bool
    checkpoint: str | None
    as_node: str | None
    beside: Annotated[str | None, Meta(description="A second node that writes the update, in the same step.")]
    within: Within


class Cancel(_Message):
    """Cancel the call, as its caller would."""


class Drain(_Message):
    """Ask the call to stop at its next step boundary."""


class Crash(_Message):
    """Abandon the call, its bodies, its saver calls and its timers. Keep only the store and the cache."""


class Tick(_Message):
    """Move the virtual clock to the next timer, and fire all that are due."""


class Evict(_Message):
    """Empty the cache."""


class Read(_Message):
    """Report `states`: the latest, or the whole history. These reads never park."""

    history: bool
    within: Within


class Proceed(_Message):
    """Let a parked saver call go on. `reject` fails it before it takes effect, and `lose_ack` after."""

    handle: Handle
    fault: Literal["reject", "lose_ack"] | None


class Return(_Message):
    """The body returns this to the engine."""

    handle: Handle
    result: Result


class Raise(_Message):
    """The body raises an error that carries this kind."""

    handle: Handle
    error: str


class Sleep(_Message):
    """The body waits on the virtual clock, and reports `done`."""

    handle: Handle
    seconds: int


class Ask(_Message):
    """The body calls the engine's `interrupt`, and reports `done` with the answer."""

    handle: Handle
    question: str


class Emit(_Message):
    """The body writes to the custom stream, and reports `done`."""

    handle: Handle
    payload: str


class Call(_Message):
    """The body starts the functions side by side, waits until all have ended, and reports `done` with
    their tokens. It passes on the first error, or else the first interrupt."""

    handle: Handle
    functions: list[Function]


class Invoke(_Message):
    """The body invokes its node's subgraph, and reports `done` with the output."""

    handle: Handle
    input: Values


Instruction = Return | Raise | Sleep | Ask | Emit | Call | Invoke
Command = Open | Begin | Cancel | Drain | Crash | Tick | Evict | Read | Proceed | Instruction


# Events, from the adapter to us.


class Started(_Message):
    """The engine entered a body, which now waits for commands.

    `step` is the engine's number for the superstep. `checkpoint` is the id of the one that the step runs
    from; an engine that has none leaves it out. A router that `update_state` runs has neither.
    """

    handle: Handle
    part: Part
    task: TaskPath
    input: Values
    step: int | None
    checkpoint: str | None = None


class Changed(_Message):
    """The object that a waiting body was given as its input now holds something else."""

    handle: Handle
    input: Values


class Done(_Message):
    """The body has carried out its last command, and waits for the next."""

    handle: Handle
    value: Any = None


class Threw(_Message):
    """The body has ended by an exception of the engine's, which it passes on unchanged.

    It was `stopped` by a cancellation, `interrupted`, `failed` with `error`, or got the `result` of a
    subgraph's command for its `parent`. It was `told` if the cancellation carried the caller's reason.
    """

    handle: Handle
    signal: Literal["stopped", "interrupted", "failed", "parent"]
    error: ErrorKind | None = None
    result: Result | None = None
    told: bool = False


class Parked(_Message):
    """A call on a slow saver waits for `proceed`. `task` owns the writes, or invoked the (sub)graph."""

    handle: Handle
    kind: Literal["load", "checkpoint", "writes"]
    task: str


class Withdrawn(_Message):
    """The engine cancelled a parked saver call."""

    handle: Handle


class Saved(_Message):
    """A saver call took effect. `final` writes hold a task's result, rather than an error or a question."""

    kind: Literal["checkpoint", "writes"]
    task: str
    checkpoint: str
    acknowledged: bool = True
    final: bool = False


class Chunk(_Message):
    """The caller got a stream chunk. `name` is the node, or the checkpoint of a `checkpoints` chunk.

    `data` is the state, the update, the custom payload, or "start" or "end" of a task. The update of a
    function, which may be left out, is its token.
    """

    mode: StreamMode
    data: Values | str
    name: str = ""


class Finished(_Message):
    """The call has ended. `values` is null if it streamed; `questions`, if no stream in use shows them."""

    outcome: Literal["returned", "raised", "cancelled", "drained"]
    values: Values | None = None
    questions: list[Question] | None = None
    error: ErrorKind | None = None


class States(_Message):
    """The answer to `read`, newest first, or the error that the engine raised instead."""

    states: list[State] = []
    error: ErrorKind | None = None


Event = Started | Changed | Done | Threw | Parked | Withdrawn | Saved | Chunk | Finished | States


# Lines.


class Counterpart(_Data):
    """The same engine run the other way: on threads if the main interface is async, and the reverse."""

    features: list[str]
    profile: Profile = Profile()


class Hello(_Data):
    """The adapter's first line, sent unasked. `versions` are those of the packages under test."""

    protocol: int
    name: str
    features: list[str]
    profile: Profile = Profile()
    versions: dict[str, str] = {}
    counterpart: Counterpart | None = None


class Orders(_Data):
    """Each of our lines. The adapter takes all the commands in before it lets the engine run."""

    turn: int
    commands: list[Command]


class Report(_Data):
    """The one reply to each `Orders`, sent when nothing can move. `timer` is the seconds to the next one."""

    turn: int
    events: list[Event]
    timer: Annotated[float, Meta(ge=0)] | None = None

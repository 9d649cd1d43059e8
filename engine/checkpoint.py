"""The state between two steps, the tasks planned from it, and the writes that they record."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from ..spec.trace import Actor, Send
from ..spec.values import Values

Writes = list[tuple[str, Any]]
# The writes recorded so far in the open step, by task id.
PendingWrites = dict[str, Writes]
Source = Literal["input", "loop", "update", "fork"]

# The channel that holds the Sends for the next step.
TASKS = "__pregel_tasks"

# Markers that stand among a task's recorded writes, and never reach a channel.
NO_WRITES = "__no_writes__"  # it finished, with nothing to say
RETURN = "__return__"  # the result of a function
ERROR = "__error__"
ERROR_SOURCE_NODE = "__error_source_node__"  # its error went to a handler
INTERRUPT = "__interrupt__"  # the questions it is waiting on
RESUME = "__resume__"  # the answers it has had
UNFINISHED_MARKERS = frozenset({ERROR, ERROR_SOURCE_NODE, INTERRUPT, RESUME})
MARKERS = UNFINISHED_MARKERS | {NO_WRITES, RETURN}

# Task ids for what the caller records: the writes of each Command, and that it was told of a pause.
COMMANDS = "commands"
PAUSED = "paused"

PULL, PUSH = 0, 1
# (PULL, node name) or (PUSH, Send index), and for a handler one more element.
Path = tuple[int, str | int] | tuple[int, str | int, str]


class Checkpoint(Struct):
    """Never changed once saved. Only channels that hold something appear in its maps."""

    id: int = 0
    step: int = -2
    source: Source = "input"
    channel_values: dict[str, Any] = {}
    # All the channels that change together get one version, the successor of `version`.
    channel_versions: dict[str, int] = {}
    version: int = 0
    # For (node, trigger channel), the version that the node last ran on.
    versions_seen: dict[tuple[str, str], int] = {}
    # The channels that the last update left available. None stands for "any of them".
    updated_channels: set[str] | None = None
    # The nodes of the step that led here, and the edge-triggered nodes that ran last.
    ran: tuple[str, ...] = ()
    last_pulled: tuple[str, ...] = ()
    # For a subgraph, the id of the parent's task that it runs in.
    owner: str = ""

    def without(self, untracked: frozenset[str]) -> "Checkpoint":
        held = dict(without_untracked(list(self.channel_values.items()), untracked))
        return replace(self, channel_values=held, updated_channels=None)


class Task(Struct):
    id: str
    name: str
    path: Path
    who: Actor
    input: Values
    triggers: tuple[str, ...] = ()
    # Filled as it runs. `done` means that the step no longer waits for it.
    writes: Writes = []
    done: bool = False


def task_id(checkpoint: int, task: str) -> str:
    """The same on every resume from a checkpoint, and new on a fork, which has its own checkpoint."""
    return xxh3_128_hexdigest(f"{checkpoint}|{task}".encode())


def without_untracked(writes: Writes, untracked: frozenset[str]) -> Writes:
    """What may be saved. A Send can carry an untracked value in its argument, too."""

    def scrubbed(send: Send) -> Send:
        return Send(send.node, {key: value for key, value in send.arg.items() if key not in untracked})

    return [
        (channel, list(map(scrubbed, value)) if channel == TASKS else value)
        for channel, value in writes
        if channel not in untracked
    ]


def marker(writes: Writes, name: str) -> Any:
    for channel, value in writes:
        if channel == name:
            return value
    return None

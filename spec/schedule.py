"""Gates and moves: the part of a run that the scheduler decides."""

from typing import Literal

from attrs import frozen
from msgspec import Struct

from .scenario import Fault, Scenario

GateKind = Literal["node", "router", "load", "checkpoint", "writes", "clock"]
SAVER_GATES = frozenset({"load", "checkpoint", "writes"})
_ANY_GATE = SAVER_GATES | {"node", "router"}
# The gates at which each fault can strike.
STRIKES: dict[Fault, frozenset[str]] = {
    "fail": frozenset({"node", "router"}),
    "abort": frozenset({"node"}),
    "reject": SAVER_GATES,
    "lose_ack": SAVER_GATES - {"load"},
    **dict.fromkeys(("cancel", "drain", "stall", "crash"), _ANY_GATE),
}

# Virtual seconds. Sleeps and back-offs end well within the horizon, timeouts far beyond it.
HORIZON = 1_000
NODE_TIMEOUT = 1_000_000
STEP_TIMEOUT = 2_000_000
RETRY_INTERVAL = 1


class Label(Struct, frozen=True, array_like=True, cache_hash=True, gc=False):
    """Names a gate in the program's terms alone, so that it means the same on every engine.

    `op` is the place in the caller's script, and `nth` counts this task's gates of this kind
    during that op, recovery included.
    """

    op: int
    task: str
    kind: GateKind
    nth: int


@frozen
class Move:
    """What happens while `gate` is parked. `together` joins the next move in the same wake-up."""

    action: Literal["release", Fault]
    gate: Label
    together: bool = False


Schedule = tuple[Move, ...]


@frozen
class Case:
    """All that it takes to make one run again, on any engine."""

    scenario: Scenario
    schedule: Schedule = ()

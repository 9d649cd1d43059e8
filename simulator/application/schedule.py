"""Gates, faults and moves: all that tells one run of an application from another."""

from typing import NamedTuple

from attrs import frozen

RELEASE, HOLD = "release", "hold"

# The task raises; the caller cancels, and resumes or sends its next input; the process dies.
FAIL, CANCEL, ABANDON, CRASH = "fail", "cancel", "abandon", "crash"
FROM_OUTSIDE = frozenset({CANCEL, ABANDON, CRASH})
"""The driver carries these out. Any other fault is handed to the code that waits at the gate."""

# The server is too busy, the server fails, the connection breaks half-way through the response.
HTTP_FAULTS = ("429", "500", "cut")


class Kind(NamedTuple):
    # Completes "the task ...", in an account.
    wording: str
    faults: tuple[str, ...]
    # A soft gate is open unless the scheduler asks to stop there, which keeps most runs cheap.
    soft: bool = False
    # Whether the application's own code runs on both sides of it.
    inner: bool = False


_ANY = (CRASH, FAIL, CANCEL, ABANDON)

KINDS: dict[str, Kind] = {
    "start": Kind("starts", _ANY),
    "finish": Kind("finishes", _ANY, soft=True),
    "sleep": Kind("wakes from a sleep", _ANY, inner=True),
    "thread": Kind("starts on a thread", (CRASH, CANCEL, ABANDON), inner=True),
    "return": Kind("comes back from a thread", (CRASH, CANCEL, ABANDON), soft=True, inner=True),
    "lock": Kind("takes a lock", (CRASH, CANCEL), soft=True, inner=True),
    "queue": Kind("uses a queue", (CRASH, CANCEL), soft=True, inner=True),
    "store": Kind("calls the store", _ANY, soft=True, inner=True),
    "http": Kind("gets an HTTP response", (CRASH, CANCEL, ABANDON, *HTTP_FAULTS), inner=True),
    "write": Kind("saves its writes", (CRASH,), soft=True),
    "written": Kind("has saved its writes", (CRASH,), soft=True),
    "save": Kind("saves a checkpoint", (CRASH,), soft=True),
    "saved": Kind("has saved a checkpoint", (CRASH,), soft=True),
}
SAVE_KINDS = frozenset({"write", "written", "save", "saved"})


class Label(NamedTuple):
    """`nth` counts this strand's gates of this kind over the whole run.

    `plan|search:2/1` is the second thing spawned by Send 2 to `search`, in the subgraph of `plan`.
    """

    task: str
    kind: str
    nth: int = 0


@frozen
class Move:
    """Release a gate ahead of all that are not listed sooner, hold it back, or strike there."""

    action: str
    gate: Label

    @property
    def is_fault(self) -> bool:
        return self.action not in (RELEASE, HOLD)


@frozen
class Case:
    """Departures from the plain run, in which gates open as they fall due and every choice is the first."""

    moves: tuple[Move, ...] = ()
    choices: tuple[tuple[str, int], ...] = ()

    @property
    def faults(self) -> tuple[Move, ...]:
        return tuple(move for move in self.moves if move.is_fault)


class InjectedFailure(ConnectionError):
    """What a struck task raises. It is a connection error, which retry policies take for passing."""

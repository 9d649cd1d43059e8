"""All that the engine needs from outside.

The engine is a set of generators, called processes. One that has to wait yields what it waits
for, and whoever steps the engine decides when it goes on.
"""

from collections.abc import Generator
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from ..spec.effects import Cancelled, Gate
from ..spec.program import Sleep
from ..spec.trace import Event
from .checkpoint import Checkpoint, PendingWrites, Writes


class Crew(Struct, eq=False):
    """Processes that are waited for together. The fields are the host's to keep."""

    running: dict[Any, None] = {}
    waiter: Any = None


class WaitFor(Struct):
    """Gives True once the whole crew has ended, or False when the timeout comes first."""

    crew: Crew
    timeout: int | None = None


T = TypeVar("T")
Process = Generator[Gate | Sleep | WaitFor, Any, T]


class Stored(Struct, frozen=True):
    checkpoint: Checkpoint
    pending: PendingWrites


class Saver(Protocol):
    """`namespace` keeps apart the checkpoints of subgraphs; `scope` and `task` only label the call."""

    def new_id(self) -> int: ...

    def get(self, namespace: str, checkpoint: int | None = None) -> Stored | None:
        """That checkpoint, or else the latest."""

    def list(self, namespace: str) -> list[Stored]:
        """Newest first."""
        ...

    def load(self, scope: str, namespace: str, checkpoint: int | None) -> Process[Stored | None]:
        """`get`, as a call that takes time and can fail."""
        ...

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]: ...

    def put_writes(self, task: str, checkpoint: int, task_id: str, writes: Writes) -> Process[None]:
        """Of two records of one task, the one that was issued later stays, whichever lands last."""
        ...


class Host(Protocol):
    def spawn(self, crew: Crew, process: Process[None]) -> None:
        """Run it until it first waits. Only then does it join the crew."""

    def cancel(self, crew: Crew, *, told: bool = False) -> None:
        """Raise `Cancelled` in each of its other processes, where it next waits."""

    def log(self, event: Event) -> None: ...


def join(crew: Crew) -> Process[None]:
    """Wait for a crew that must not be left behind, even by a process that is being cancelled."""
    cancelled = None
    while crew.running:
        try:
            yield WaitFor(crew)
        except Cancelled as signal:
            cancelled = signal
    if cancelled:
        raise cancelled


def supervise(host: Host, crew: Crew, timeout: int | None = None) -> Process[bool]:
    """Wait for a crew, and take it down on a timeout or cancellation. False if it timed out."""
    try:
        if not crew.running or (yield WaitFor(crew, timeout)):
            return True
    except Cancelled as signal:
        host.cancel(crew, told=signal.told)
        yield from join(crew)
        raise
    host.cancel(crew)
    yield from join(crew)
    return False

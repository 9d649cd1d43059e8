"""An engine under control. All that crosses this interface is plain data."""

from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from ..spec.profile import Profile
from ..spec.scenario import Scenario
from ..spec.trace import Request, Snapshot
from .stage import Stage


class Session(Protocol):
    """One thread of one program. Every body, router and slow saver call parks on the stage."""

    def call(self, request: Request) -> None:
        """Begin a call, which ends with `Stage.end_call`."""

    def settle(self) -> None:
        """Run until nothing can go on without the scheduler."""

    def next_timer(self) -> float | None:
        """Virtual seconds until the next timer."""

    def fire_timer(self) -> None: ...

    def cancel(self) -> None: ...

    def drain(self) -> None: ...

    def crash(self) -> None:
        """Drop all that is running. Only the store and the cache survive."""

    def state(self) -> Snapshot: ...

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        """Of the thread, or of the subgraph that these nodes lead down to: its newest task's first run."""
        ...

    def evict(self) -> None: ...


@runtime_checkable
class Target(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def profile(self) -> Profile: ...

    @property
    def features(self) -> frozenset[str]:
        """Those of `spec.features.FEATURES` that the engine has."""
        ...

    def versions(self) -> dict[str, str]:
        """Of the packages under test."""
        ...

    def counterpart(self) -> "Target | None":
        """The same engine run the other way: on threads if this is async, and the reverse."""

    def open(self, scenario: Scenario, stage: Stage) -> AbstractContextManager[Session]: ...

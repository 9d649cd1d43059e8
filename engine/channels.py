"""Channels: the rules by which one piece of state takes in a step's writes.

A channel object holds no state. Its methods take what the checkpoint holds for it, `EMPTY` if
nothing, and return what it should hold next, or `UNCHANGED`. Nothing is ever changed in place, so
checkpoints can share values.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

from ..spec.effects import Failure
from ..spec.trace import CONFLICT
from ..spec.values import Overwrite

EMPTY: Final[Any] = object()
UNCHANGED: Final[Any] = object()


class InvalidUpdateError(Failure):
    def __init__(self) -> None:
        super().__init__(CONFLICT)


class Channel:
    # Whether checkpoints and pending writes keep it.
    tracked = True

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        """Take one step's writes, in path order. There may be none."""
        raise NotImplementedError

    def consume(self, held: Any) -> Any:
        """A node that this channel triggered has run."""
        return UNCHANGED

    def finish(self, held: Any) -> Any:
        """The run would end now, unless this channel has been waiting for that."""
        return UNCHANGED

    def is_available(self, held: Any) -> bool:
        """Whether what is held can be read, and can trigger a node."""
        return True

    def get(self, held: Any) -> Any:
        return held


class LastValue(Channel):
    """Keeps its value. Two writes in one step have no right order, so they are an error."""

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        if len(writes) > 1:
            raise InvalidUpdateError
        return writes[0] if writes else UNCHANGED


class UntrackedValue(LastValue):
    """A LastValue that is never saved."""

    tracked = False


class AnyValue(Channel):
    """Holds the last write of the step before, and empties after a step without one."""

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        if writes:
            return writes[-1]
        return UNCHANGED if held is EMPTY else EMPTY


class EphemeralValue(AnyValue):
    """An AnyValue that, when guarded, takes one write a step. Edges are unguarded ones."""

    def __init__(self, *, guard: bool = True) -> None:
        self.guard = guard

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        if self.guard and len(writes) > 1:
            raise InvalidUpdateError
        return super().update(held, writes)


class BinaryOperatorAggregate(Channel):
    """Folds writes into its value with a reducer. One Overwrite beats the step's other writes."""

    def __init__(self, reducer: Callable[[Any, Any], Any]) -> None:
        self.reducer = reducer

    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        if not writes:
            return UNCHANGED
        overwrites = [write for write in writes if type(write) is Overwrite]
        if len(overwrites) > 1:
            raise InvalidUpdateError
        if overwrites:
            return overwrites[0].overwrite
        for write in writes:
            held = write if held is EMPTY else self.reducer(held, write)
        return held


class Topic(Channel):
    """Collects the items written in the step before or, with `accumulate`, in every step."""

    def __init__(self, *, accumulate: bool = False) -> None:
        self.accumulate = accumulate

    def update(self, held: Any, writes: Sequence[list[Any]]) -> Any:
        items = [item for write in writes for item in write]
        if held is EMPTY:
            return items or UNCHANGED
        if self.accumulate:
            return held + items if items else UNCHANGED
        return items or EMPTY


class NamedBarrierValue(Channel):
    """Available once every name has been written to it. Running its node resets it."""

    def __init__(self, names: frozenset[str]) -> None:
        self.names = names

    def update(self, held: Any, writes: Sequence[str]) -> Any:
        if not self.names.issuperset(writes):
            raise InvalidUpdateError
        arrived: frozenset[str] = frozenset() if held is EMPTY else held
        return UNCHANGED if arrived.issuperset(writes) else arrived.union(writes)

    def consume(self, held: Any) -> Any:
        return EMPTY if held == self.names else UNCHANGED

    def is_available(self, held: Any) -> bool:
        return held == self.names

    def get(self, held: Any) -> Any:
        return None


class _Waiting(NamedTuple):
    held: Any
    finished: bool


class _AfterFinish(Channel):
    """Hides what is written until the run would otherwise end. Deferred nodes wait on these."""

    def consume(self, held: _Waiting) -> Any:
        return EMPTY if held.finished else UNCHANGED

    def is_available(self, held: _Waiting) -> bool:
        return held.finished


class LastValueAfterFinish(_AfterFinish):
    def update(self, held: Any, writes: Sequence[Any]) -> Any:
        return _Waiting(writes[-1], finished=False) if writes else UNCHANGED

    def finish(self, held: _Waiting) -> Any:
        return UNCHANGED if held.finished else _Waiting(held.held, finished=True)

    def get(self, held: _Waiting) -> Any:
        return held.held


class NamedBarrierValueAfterFinish(_AfterFinish):
    def __init__(self, names: frozenset[str]) -> None:
        self.barrier = NamedBarrierValue(names)

    def update(self, held: Any, writes: Sequence[str]) -> Any:
        arrived = self.barrier.update(EMPTY if held is EMPTY else held.held, writes)
        return UNCHANGED if arrived is UNCHANGED else _Waiting(arrived, finished=False)

    def finish(self, held: _Waiting) -> Any:
        ready = not held.finished and self.barrier.is_available(held.held)
        return _Waiting(held.held, finished=True) if ready else UNCHANGED

    def get(self, held: _Waiting) -> Any:
        return None

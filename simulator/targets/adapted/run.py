"""What the nodes and the store of one run share."""

import asyncio
from collections.abc import Iterator, Mapping
from itertools import count

from msgspec import EncodeError
from msgspec.json import decode

from ....spec.effects import Failure
from ....spec.scenario import Fault
from ....spec.schedule import GateKind
from ....spec.values import Values, canonical
from ...adapter import ErrorKind
from ...stage import Stage
from ...virtual import World


class Run:
    def __init__(self, world: World, stage: Stage, errors: Mapping[type[Exception], ErrorKind]) -> None:
        self.world = world
        self.stage = stage
        self.errors = errors
        self.numbers = count()
        # The checkpoint that each step of this call runs from. One that is never saved has a number too.
        self.origins: dict[int, int] = {}
        # How the adapter broke its contract. Raising it at once would look like a node's failure.
        self.misuse = ""
        # What calls raised that neither a node nor the engine's `errors` accounts for.
        self.surprises: list[BaseException] = []

    def begin_call(self) -> None:
        self.origins = {}

    def origin_of(self, step: int) -> int:
        if step not in self.origins:
            self.origins[step] = next(self.numbers)
        return self.origins[step]

    def complain(self, misuse: str) -> None:
        self.misuse = self.misuse or misuse

    def copied(self, values: Values) -> Values:
        """The trace must not change when an engine goes on using its own objects."""
        try:
            return decode(canonical(values))
        except (EncodeError, TypeError):
            self.complain(f"passed on values that no node wrote: {values!r:.200}")
            return {}

    async def wait(self, task: str, kind: GateKind) -> Fault | None:
        opened = asyncio.Event()
        faults: list[Fault | None] = []

        def wake(fault: Fault | None) -> None:
            faults.append(fault)
            opened.set()

        label = self.stage.park(task, kind, wake)
        try:
            await opened.wait()
        finally:
            self.stage.leave(label)
        return faults[0]

    def error_kind(self, error: BaseException) -> str:
        for each in _with_causes(error, set()):
            if isinstance(each, Failure):
                return each.kind
            for cls, kind in self.errors.items():
                if isinstance(each, cls):
                    return kind
        return type(error).__name__


def _with_causes(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        for inner in (*getattr(error, "exceptions", ()), error.__cause__ or error.__context__):
            yield from _with_causes(inner, seen)

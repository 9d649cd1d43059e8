"""Where a target and the scheduler meet: the parked gates, and the trace so far."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from ..spec.scenario import Fault
from ..spec.schedule import GateKind, Label
from ..spec.trace import Event, Returned

# Lets a parked gate go on, with the fault that is to strike it.
Wake = Callable[[Fault | None], None]


class Numbering:
    """Stands small numbers in for an engine's ids, in order of first sight."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.ids: list[Hashable] = []

    def number(self, engine_id: Hashable) -> int:
        if engine_id not in self.numbers:
            self.numbers[engine_id] = len(self.ids)
            self.ids.append(engine_id)
        return self.numbers[engine_id]


class Stage:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.log: Callable[[Event], None] = self.events.append
        # Oldest first. A plain dict is slow to find its first item once many before it have gone.
        self.parked: dict[Label, Wake] = OrderedDict()
        # How the current call ended; None while it runs.
        self.returned: Returned | None = None
        # What each unforeseen error said and where it was raised, by its kind.
        self.errors: dict[str, str] = {}
        self.op = 0
        self._counts: dict[tuple[str, GateKind], int] = {}

    def begin_op(self, op: int) -> None:
        self.op = op
        self._counts = {}

    def next_label(self, task: str, kind: GateKind) -> Label:
        return Label(self.op, task, kind, self._counts.get((task, kind), 0))

    def take_label(self, task: str, kind: GateKind) -> Label:
        nth = self._counts.get((task, kind), 0)
        self._counts[task, kind] = nth + 1
        return Label(self.op, task, kind, nth)

    def park(self, task: str, kind: GateKind, wake: Wake) -> Label:
        label = self.take_label(task, kind)
        self.parked[label] = wake
        return label

    def leave(self, label: Label) -> None:
        """For a gate whose task was cancelled while it was parked."""
        self.parked.pop(label, None)

    def end_call(self, returned: Returned) -> None:
        self.returned = returned
        self.log(returned)

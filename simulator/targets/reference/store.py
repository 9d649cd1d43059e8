"""The reference engine's saver. It is on our side, so it survives a crash."""

from itertools import count

from ....engine.checkpoint import Checkpoint, PendingWrites, Writes
from ....engine.host import Process, Stored
from ....engine.records import is_finished
from ....spec.effects import Gate, failure_for
from ....spec.trace import Saved
from ...stage import Stage


class Store:
    def __init__(self, stage: Stage, *, slow: bool) -> None:
        self.log = stage.log
        self.slow = slow
        self.ids = count(1)
        self.checkpoints: dict[str, dict[int, Checkpoint]] = {}
        self.writes: dict[int, PendingWrites] = {}
        self.tickets = count(1)
        self.stored_tickets: dict[tuple[int, str], int] = {}

    def new_id(self) -> int:
        return next(self.ids)

    def get(self, namespace: str, checkpoint: int | None = None) -> Stored | None:
        saved = self.checkpoints.get(namespace)
        if not saved:
            return None
        found = saved[next(reversed(saved)) if checkpoint is None else checkpoint]
        return Stored(found, self.writes.get(found.id, {}))

    def list(self, namespace: str) -> list[Stored]:
        saved = self.checkpoints.get(namespace, {})
        return [Stored(each, self.writes.get(each.id, {})) for each in reversed(saved.values())]

    def load(self, scope: str, namespace: str, checkpoint: int | None) -> Process[Stored | None]:
        if self.slow and (fault := (yield Gate(scope, "load"))):
            raise failure_for(fault)
        return self.get(namespace, checkpoint)

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        fault = (yield Gate(scope, "checkpoint")) if self.slow else None
        if fault != "reject":
            self.checkpoints.setdefault(namespace, {})[checkpoint.id] = checkpoint
            self.log(Saved("checkpoint", scope, checkpoint.id, fault is None))
        if fault:
            raise failure_for(fault)

    def put_writes(self, task: str, checkpoint: int, task_id: str, writes: Writes) -> Process[None]:
        ticket = next(self.tickets)
        fault = (yield Gate(task, "writes")) if self.slow else None
        if fault != "reject":
            if ticket > self.stored_tickets.get((checkpoint, task_id), 0):
                self.stored_tickets[checkpoint, task_id] = ticket
                self.writes.setdefault(checkpoint, {})[task_id] = writes
            self.log(Saved("writes", task, checkpoint, fault is None, is_finished(writes)))
        if fault:
            raise failure_for(fault)

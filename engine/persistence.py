"""Gets one loop's checkpoints and pending writes to the saver, as its durability asks."""

from collections import deque

from ..spec.effects import Failure
from .checkpoint import Checkpoint, Writes
from .host import Crew, Process, join
from .phases import Context


class Persistence:
    """Saves run in the background. Under `exit` durability they are held back until `close`."""

    def __init__(
        self, context: Context, scope: str, namespace: str | None, untracked: frozenset[str]
    ) -> None:
        self.context = context
        self.scope = scope
        # None for a loop that saves nothing.
        self.namespace = namespace
        self.untracked = untracked
        self.holding = context.scenario.durability == "exit"
        self.held_checkpoint: Checkpoint | None = None
        self.held_writes: dict[str, tuple[str, int, str, Writes]] = {}
        self.queue: deque[Checkpoint] = deque()
        self.saves = Crew()
        self.error: Failure | None = None

    def put(self, checkpoint: Checkpoint) -> None:
        if self.namespace is None:
            return
        if self.holding:
            self.held_checkpoint, self.held_writes = checkpoint, {}
            return
        self.queue.append(checkpoint.without(self.untracked) if self.untracked else checkpoint)
        if len(self.queue) == 1:
            self.context.host.spawn(self.saves, self._guard(self._put_in_order(self.namespace)))

    def put_writes(self, task: str, checkpoint: int, task_id: str, writes: Writes) -> None:
        if self.namespace is None:
            return
        if self.holding:
            self.held_writes[task_id] = (task, checkpoint, task_id, writes)
            return
        saving = self.context.saver.put_writes(task, checkpoint, task_id, writes)
        self.context.host.spawn(self.saves, self._guard(saving))

    def flush(self) -> Process[None]:
        """Wait for every save that has been issued, and raise the first that failed."""
        if self.saves.running:
            yield from join(self.saves)
        if self.error:
            raise self.error

    def close(self) -> Process[None]:
        if self.holding:
            self.holding = False
            if self.held_checkpoint:
                self.put(self.held_checkpoint)
            for held in self.held_writes.values():
                self.put_writes(*held)
        yield from self.flush()

    def _put_in_order(self, namespace: str) -> Process[None]:
        # One that fails stays at the head of the queue, so no later one is stored over the gap.
        while self.queue:
            yield from self.context.saver.put(self.scope, namespace, self.queue[0])
            self.queue.popleft()

    def _guard(self, saving: Process[None]) -> Process[None]:
        try:
            yield from saving
        except Failure as failure:
            self.error = self.error or failure

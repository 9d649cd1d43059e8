"""The store that an adapter is given. A checkpoint is copied when its save completes, not before."""

from copy import deepcopy

from ....spec.effects import failure_for
from ....spec.trace import Saved, Snapshot
from ....spec.values import Kinds, visible
from ...adapter import Checkpoint
from .run import Run


class GatedStore:
    def __init__(self, run: Run, kinds: Kinds, *, slow: bool) -> None:
        self._run = run
        self._kinds = kinds
        self._slow = slow
        self._latest: tuple[int, Checkpoint] | None = None
        self.snapshots: list[Snapshot] = []
        # Set while a crashed process is unwound.
        self.fenced = False

    async def put(self, checkpoint: Checkpoint) -> None:
        run = self._run
        number = run.origin_of(checkpoint.step + 1)
        fault = await run.wait("", "checkpoint") if self._slow else None
        if fault != "reject" and not self.fenced:
            self._latest = number, deepcopy(checkpoint)
            values = run.copied(visible(self._kinds, checkpoint.values))
            self.snapshots.append(
                Snapshot(number, checkpoint.step, "loop", values, tuple(sorted(checkpoint.next)))
            )
            run.stage.log(Saved("checkpoint", "", number, fault is None))
        if fault:
            raise failure_for(fault)

    async def latest(self) -> Checkpoint | None:
        if self._slow and (fault := await self._run.wait("", "load")):
            raise failure_for(fault)
        if self._latest is None:
            return None
        number, checkpoint = self._latest
        self._run.origins[checkpoint.step + 1] = number
        return deepcopy(checkpoint)

"""LangGraph's memory saver, with every call parked at a gate.

A call reaches the store, and its arguments are serialised, only when its gate is released.
Copying them sooner would hide an engine that goes on changing what it handed over.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from langgraph.checkpoint.memory import InMemorySaver

from ....spec.effects import failure_for
from ....spec.paths import CALLER, task_path
from ....spec.scenario import Fault
from ....spec.schedule import GateKind
from ....spec.trace import Saved
from .gates import SCOPE, Gates

_CALLER_TASK_ID = "00000000-0000-0000-0000-000000000000"
_UNFINISHED = ("__error__", "__interrupt__")


class SaverCall(NamedTuple):
    task: str
    kind: GateKind
    perform: Callable[[], Any]
    saved: Callable[[bool], Saved] | None = None


class GatedSaver(InMemorySaver):
    def __init__(self, gates: Gates, *, slow: bool) -> None:
        super().__init__()  # pyright: ignore[reportUnknownMemberType]
        self.gates = gates
        self.slow = slow
        # Set while a crashed process is unwound: what it saves then, it never saved.
        self.fenced = False

    def get_tuple(self, config: Any) -> Any:
        return self._block(self._load(config))

    async def aget_tuple(self, config: Any) -> Any:
        return await self._wait(self._load(config))

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return self._block(self._put(config, checkpoint, metadata, new_versions))

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return await self._wait(self._put(config, checkpoint, metadata, new_versions))

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        self._block(self._put_writes(config, writes, task_id, task_path))

    async def aput_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        await self._wait(self._put_writes(config, writes, task_id, task_path))

    def _load(self, config: Any) -> SaverCall:
        return SaverCall(_scope(config), "load", partial(super().get_tuple, config))

    def _put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> SaverCall:
        scope, number = _scope(config), self.gates.checkpoints.number(checkpoint["id"])
        perform = partial(super().put, config, checkpoint, metadata, new_versions)
        return SaverCall(scope, "checkpoint", perform, partial(Saved, "checkpoint", scope, number))

    def _put_writes(
        self, config: Any, writes: Sequence[tuple[str, Any]], task_id: str, path: str
    ) -> SaverCall:
        task = self.gates.tasks.get(task_id)
        final = task is not None and not any(channel in _UNFINISHED for channel, _ in writes)
        if task is None:
            # One that never reached our code: START, a cache hit, or a task cancelled before it began.
            name = CALLER if task_id == _CALLER_TASK_ID else path.partition("__pregel_pull, ")[2] or ":engine"
            task = task_path(_scope(config), name)
        number = self.gates.checkpoints.number(config["configurable"]["checkpoint_id"])
        perform = partial(super().put_writes, config, writes, task_id, path)
        return SaverCall(task, "writes", perform, partial(Saved, "writes", task, number, final=final))

    def _block(self, call: SaverCall) -> Any:
        return self._complete(call, self.gates.block(call.task, call.kind) if self.slow else None)

    async def _wait(self, call: SaverCall) -> Any:
        return self._complete(call, await self.gates.wait(call.task, call.kind) if self.slow else None)

    def _complete(self, call: SaverCall, fault: Fault | None) -> Any:
        if self.fenced or fault == "reject":
            raise failure_for("reject")
        result = call.perform()
        if call.saved:
            self.gates.stage.log(call.saved(fault is None))
        if fault:
            raise failure_for(fault)
        return result


def _scope(config: Any) -> str:
    return config["configurable"].get(SCOPE, "")

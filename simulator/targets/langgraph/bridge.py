"""LangGraph over any checkpointer, with the saves that are let through together really overlapping.

A save that has passed its gate waits until the engine has nothing else to do. All that wait by then go
to the store at the same time, and the engine hears of them in the order that it made them. So a right
store gives the same trace however its calls interleave.
"""

import concurrent.futures
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from langgraph.checkpoint.memory import InMemorySaver

from ....spec.effects import failure_for
from ....spec.scenario import Fault, Scenario
from ...stage import Stage
from ...target import Session, Target
from ...virtual import World
from .gates import Gates
from .saver import GatedSaver, SaverCall
from .session import LangGraphSession
from .stores import Operation, Outcome, Store
from .target import LangGraphTarget


class SaverTarget(LangGraphTarget):
    def __init__(self, store: Store, *, threads: bool) -> None:
        super().__init__(threads=threads)
        self.store = store

    def versions(self) -> dict[str, str]:
        return super().versions() | self.store.versions()

    def counterpart(self) -> Target | None:
        """Each interface is compared with the memory saver's instead."""
        return None

    @contextmanager
    def open(self, scenario: Scenario, stage: Stage) -> Generator[Session]:
        with (
            self.store.thread(threads=self.threads) as thread_id,
            self.open_with(partial(_BridgedSession, self.store, thread_id), scenario, stage) as session,
        ):
            yield session


class _BridgedSession(LangGraphSession):
    def __init__(
        self,
        store: Store,
        thread_id: str,
        graphs: list[Any],
        scenario: Scenario,
        stage: Stage,
        world: World,
        *,
        threads: bool,
    ) -> None:
        super().__init__(graphs, scenario, stage, world, threads=threads)
        self.saver = self.bridge = _Bridge(self.gates, slow=scenario.saver == "slow")
        self.bridge.connect(store, thread_id, threads=threads)

    def settle(self) -> None:
        super().settle()
        while self.bridge.flush():
            super().settle()

    def crash(self) -> None:
        super().crash()
        self.bridge.queue.clear()


class _Remote(InMemorySaver):
    """Takes the memory saver's place under `GatedSaver`. Reads go to the store; saves are only described."""

    def connect(self, store: Store, thread_id: str, *, threads: bool) -> None:
        self.store = store
        self.thread_id = thread_id
        self.threads = threads

    def get_next_version(self, current: Any, channel: Any) -> Any:
        return self.store.next_version(current, channel)

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        return Operation("put", (self._ours(config), checkpoint, metadata, new_versions))

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> Any:
        return Operation("put_writes", (self._ours(config), writes, task_id, task_path))

    def get_tuple(self, config: Any) -> Any:
        return self._read("get_tuple", self._ours(config))

    def list(self, config: Any, **options: Any) -> Iterator[Any]:
        return iter(self._read("list", self._ours(config), **options))

    async def alist(self, config: Any, **options: Any) -> AsyncIterator[Any]:
        for each in self.list(config, **options):
            yield each

    def get_delta_channel_history(self, *, config: Any, channels: Any) -> Any:
        return self._read("get_delta_channel_history", config=self._ours(config), channels=channels)

    async def aget_delta_channel_history(self, *, config: Any, channels: Any) -> Any:
        return self.get_delta_channel_history(config=config, channels=channels)

    def _ours(self, config: Any) -> Any:
        """Whatever the engine asks for, no other thread of the store is touched."""
        return {**config, "configurable": {**config["configurable"], "thread_id": self.thread_id}}

    def _read(self, method: str, *args: Any, **options: Any) -> Any:
        return _unwrap(self.store.perform([Operation(method, args, options)], threads=self.threads)[0])


class _Queued(NamedTuple):
    call: SaverCall
    fault: Fault | None
    # Of the coroutine or the thread that waits for it.
    future: Any


class _Bridge(GatedSaver, _Remote):
    def __init__(self, gates: Gates, *, slow: bool) -> None:
        super().__init__(gates, slow=slow)
        self.queue: list[_Queued] = []

    def flush(self) -> bool:
        """Perform the saves that wait, but never two whose order matters. False if there were none."""
        wave: dict[object, tuple[_Queued, Operation]] = {}
        while self.queue:
            operation: Operation = self.queue[0].call.perform()
            if (key := _slot(operation)) in wave:
                break
            wave[key] = self.queue.pop(0), operation
        if not wave:
            return False
        outcomes = self.store.perform([operation for _, operation in wave.values()], threads=self.threads)
        for ((call, fault, future), _), (result, error) in zip(wave.values(), outcomes, strict=True):
            if call.saved and not error:
                self.gates.stage.log(call.saved(fault is None))
            if not future.done():
                future.set_result((result, error or (fault and failure_for(fault))))
        return True

    def _block(self, call: SaverCall) -> Any:
        if call.kind == "load":
            return super()._block(call)
        fault = self.gates.block(call.task, call.kind) if self.slow else None
        return _unwrap(self._enqueue(call, fault, concurrent.futures.Future).result())

    async def _wait(self, call: SaverCall) -> Any:
        if call.kind == "load":
            return await super()._wait(call)
        fault = await self.gates.wait(call.task, call.kind) if self.slow else None
        return _unwrap(await self._enqueue(call, fault, self.gates.world.future))

    def _enqueue(self, call: SaverCall, fault: Fault | None, new_future: Callable[[], Any]) -> Any:
        if self.fenced or fault == "reject":
            raise failure_for("reject")
        self.queue.append(_Queued(call, fault, new_future()))
        return self.queue[-1].future


def _slot(operation: Operation) -> object:
    """What a save may overwrite: a task's writes, or the latest checkpoint of a namespace."""
    namespace = operation.args[0]["configurable"].get("checkpoint_ns")
    return namespace, operation.args[2] if operation.method == "put_writes" else None


def _unwrap(outcome: Outcome) -> Any:
    result, error = outcome
    if error:
        raise error
    return result

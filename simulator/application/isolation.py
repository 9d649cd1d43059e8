"""Gives each run its own saver, store and cache in place of the application's, which are never written to."""

import asyncio
import copy
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from langgraph.cache.base import BaseCache
from langgraph.cache.memory import InMemoryCache  # pyright: ignore[reportMissingTypeStubs]
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.pregel import Pregel  # pyright: ignore[reportMissingTypeStubs]
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from ..traffic.tools import enter_puts
from ..virtual.patches.registry import Patches
from .saver import SceneSaver
from .scene import Scene, current_scene

ISOLATION = Patches()


class SceneStore(InMemoryStore):
    """Each call is a gate, since a real store's calls take time."""

    def __init__(self, scene: Scene, original: object = None) -> None:
        super().__init__()
        self._scene = scene
        if isinstance(original, InMemoryStore):
            self.index_config, self.embeddings = original.index_config, original.embeddings
            self._data, self._vectors = copy.deepcopy((original._data, original._vectors))

    def batch(self, ops: Any) -> Any:
        if asyncio._get_running_loop() is None:
            self._scene.block("store")
        return _memory_batch(self, enter_puts(self._scene.run.ledger, ops))

    async def abatch(self, ops: Any) -> Any:
        await self._scene.wait("store")
        return await _memory_abatch(self, enter_puts(self._scene.run.ledger, ops))


_memory_batch, _memory_abatch = InMemoryStore.batch, InMemoryStore.abatch


def stand_in(scene: Scene, original: Any) -> Any:
    if not isinstance(original, BaseCheckpointSaver | BaseStore | BaseCache) or isinstance(
        original, SceneSaver | SceneStore | _SceneCache
    ):
        return original
    key = id(original)  # pyright: ignore[reportUnknownArgumentType]
    if key not in scene.stand_ins:
        if isinstance(original, BaseStore):
            fresh = SceneStore(scene, original)
        else:
            fresh = _SceneCache() if isinstance(original, BaseCache) else SceneSaver(scene, original.serde)
        scene.stand_ins[key] = original, fresh
    return scene.stand_ins[key][1]


class _SceneCache(InMemoryCache[Any]):
    pass


class _Swapped:
    """An attribute of every graph, so that it covers those which a node builds or calls on its own."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, graph: object, _: object = None) -> Any:
        if graph is None:
            return self
        value, scene = vars(graph).get(self._name), current_scene()
        return value if scene is None or value is None else stand_in(scene, value)

    def __set__(self, graph: object, value: object) -> None:
        # A graph that is copied at import would otherwise keep a stand-in for good.
        scene = current_scene()
        pairs = scene.stand_ins.values() if scene else ()
        vars(graph)[self._name] = next((original for original, fresh in pairs if fresh is value), value)


for _name in ("checkpointer", "store", "cache"):
    ISOLATION.substitute(Pregel, _name, _Swapped(_name))

_DIRECT_CALLS = ("batch", "abatch", "put", "aput", "get", "aget", "search", "asearch", "delete", "adelete")
_SAVER_CALLS = ("put", "aput", "put_writes", "aput_writes", "delete_thread", "adelete_thread")


class Diversions:
    """Sends to the stand-in the calls that nodes make on the graph's store or saver directly."""

    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo
        self._diverted: set[type] = set()

    def cover(self, original: object) -> None:
        cls = type(original)
        if cls in self._diverted or not isinstance(original, BaseStore | BaseCheckpointSaver):
            return
        self._diverted.add(cls)
        for name in _DIRECT_CALLS if isinstance(original, BaseStore) else _SAVER_CALLS:
            if name in vars(cls):
                self._undo.callback(setattr, cls, name, vars(cls)[name])
            else:
                self._undo.callback(delattr, cls, name)
            setattr(cls, name, _diverting(name, getattr(cls, name)))


def _diverting(name: str, real: Callable[..., Any]) -> Callable[..., Any]:
    def call(self: object, *args: Any, **kwargs: Any) -> Any:
        scene = current_scene()
        if scene is not None and id(self) in scene.stand_ins:
            return getattr(scene.stand_ins[id(self)][1], name)(*args, **kwargs)
        return real(self, *args, **kwargs)

    return call

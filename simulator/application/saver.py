"""The saver that a run gets: in memory, with a gate on each side of every save.

A save serialises when its gate opens, not when it is issued, so that a value which changes meanwhile shows.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver

from .aliasing import changes_since_made
from .frozen import freeze
from .run import Change, Event, Stored
from .scene import Scene

_UNFINISHED = ("__error__", "__interrupt__")
_KEPT = "kept by pregelsim"
# The input is stored before reducers have turned it into state, and may rightly come back in another form.
_NOT_STATE = ("__start__", "branch:", "join:")


class _Forgiving:
    """Keeps what cannot be serialised, so that the run can go on to report it."""

    def __init__(self, serde: Any) -> None:
        self._serde = serde
        self.kept: list[Any] = []

    def dumps_typed(self, value: Any) -> tuple[str, bytes]:
        try:
            return self._serde.dumps_typed(value)
        except Exception:
            self.kept.append(value)
            return _KEPT, str(len(self.kept) - 1).encode()

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        return self.kept[int(data[1])] if data[0] == _KEPT else self._serde.loads_typed(data)


class SceneSaver(InMemorySaver):
    def __init__(self, scene: Scene, serde: Any) -> None:
        super().__init__(serde=serde)  # pyright: ignore[reportUnknownMemberType]
        self._plain_serde = self.serde
        self.serde = _Forgiving(self.serde)  # pyright: ignore[reportAttributeAccessIssue]
        self._scene = scene
        self.inputs_stored = 0

    def get_next_version(self, current: Any, channel: None) -> str:
        """With no random part, which would be drawn from the application's numbers."""
        return f"{int(current or 0) + 1:032}"

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        self._scene.block("save")
        stored = self._put(config, checkpoint, metadata, new_versions)
        self._scene.block("saved")
        return stored

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        await self._scene.wait("save")
        stored = self._put(config, checkpoint, metadata, new_versions)
        await self._scene.wait("saved")
        return stored

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        task = self._scene.task_paths.get(task_id)
        self._scene.block("write", task)
        self._put_writes(config, writes, task_id, task_path)
        self._scene.block("written", task)

    async def aput_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        task = self._scene.task_paths.get(task_id)
        await self._scene.wait("write", task)
        self._put_writes(config, writes, task_id, task_path)
        await self._scene.wait("written", task)

    def _put(self, config: Any, checkpoint: Any, metadata: Any, versions: Any) -> Any:
        scene, values = self._scene, checkpoint["channel_values"]
        stored = super().put(config, checkpoint, metadata, versions)
        namespace, source = config["configurable"]["checkpoint_ns"], metadata.get("source", "")
        self.inputs_stored += source == "input" and not namespace
        if scene.run.watched:
            scope = scene.strand().path
            scene.log(Event("stored", scope, Stored(namespace, checkpoint["id"], metadata["step"], source)))
            self._audit(scope, ((key, values[key]) for key in versions if key in values))
            scene.run.changes += changes_since_made(scene, checkpoint, versions)
        return stored

    def _put_writes(self, config: Any, writes: Sequence[tuple[str, Any]], task_id: str, path: str) -> None:
        super().put_writes(config, writes, task_id, path)
        scene, settings = self._scene, config["configurable"]
        if scene.run.watched and not any(channel in _UNFINISHED for channel, _ in writes):
            task = scene.task_paths.get(task_id, "")
            stored = Stored(settings["checkpoint_ns"], settings["checkpoint_id"], task_id=task_id)
            scene.log(Event("stored", task, stored))
            self._audit(task, (write for write in writes if write[0] == "__return__"))

    def _audit(self, task: str, values: Iterable[tuple[str, Any]]) -> None:
        serde, changes = self._plain_serde, self._scene.run.changes
        for key, value in values:
            if key.startswith(_NOT_STATE):
                continue
            before = freeze(value)
            try:
                after = freeze(serde.loads_typed(serde.dumps_typed(value)))
            except Exception as error:
                changes.append(
                    Change("unserialisable", task, key, before, f"{type(error).__name__}: {error}")
                )
            else:
                if after != before:
                    changes.append(Change("serialised", task, key, before, after))

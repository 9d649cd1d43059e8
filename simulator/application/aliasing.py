"""Notices a checkpoint that LangGraph itself goes on changing between making it and saving it.

Joins and Topics put their live contents into a checkpoint. Nodes only ever get copies of those, so a change
in them is none of the graph's doing.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from langgraph import channels  # pyright: ignore[reportMissingTypeStubs]

from ..virtual.patches.registry import Patches
from .frozen import freeze, type_of
from .run import Change
from .scene import Scene
from .tasks import in_scene

ALIASING = Patches()

_LIVE = (channels.Topic, channels.NamedBarrierValue, channels.NamedBarrierValueAfterFinish)
_loop = import_module("langgraph.pregel._loop")
_real_create = _loop.create_checkpoint


@ALIASING.simulates(_loop, "create_checkpoint", when=in_scene)
def create_checkpoint(process: Any, previous: Any, live: Any, *args: Any, **kwargs: Any) -> Any:
    made, scene = _real_create(previous, live, *args, **kwargs), process.hooks
    if scene.run.watched and live:
        scene.as_made[made["id"]] = {
            key: _extent(value)
            for key, value in made["channel_values"].items()
            if type(live.get(key)) in _LIVE
        }
    return made


def changes_since_made(scene: Scene, checkpoint: Any, saved_keys: Any) -> Iterator[Change]:
    for key, before in scene.as_made.get(checkpoint["id"], {}).items():
        if key in saved_keys and (after := _extent(checkpoint["channel_values"].get(key))) != before:
            yield Change("engine", scene.strand().path, key, before, after, checkpoint["id"])


def _extent(contents: Any) -> Any:
    """Of a Topic only the count, since its items are the graph's and a node may change them."""
    return len(contents) if type_of(contents) is list else freeze(contents)

"""The last phase of a step: turning its tasks' writes into the next checkpoint."""

import logging
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from ..spec.profile import Profile
from ..spec.trace import Actor
from ..spec.values import Values
from .channels import EMPTY, UNCHANGED
from .checkpoint import MARKERS, PULL, TASKS, Checkpoint, Task, Writes
from .graph import Graph

logger = logging.getLogger(__name__)
logger.addHandler(logging.NullHandler())

_BY_PATH = attrgetter("path")
_NOBODY = Actor("", 0, 0)


def apply_writes(graph: Graph, checkpoint: Checkpoint, tasks: Sequence[Task], profile: Profile) -> Checkpoint:
    """The state after these tasks, with the id and step of `checkpoint` until the loop gives it its own."""
    # Path order, never finish order: this is what makes a parallel step deterministic.
    tasks = sorted(tasks, key=_BY_PATH)
    draft = _Draft(graph, checkpoint)
    held, channels = draft.values, graph.channels

    # Input and a caller's Command have no triggers. They are not a step, so nothing expires.
    is_step = False
    seen = checkpoint.versions_seen.copy()
    for task in tasks:
        for name in task.triggers:
            is_step = True
            if name in held:
                seen[task.name, name] = checkpoint.channel_versions[name]
                draft.put(name, channels[name].consume(held[name]))

    written = _by_channel(graph, tasks)
    for name, values in written.items():
        draft.put(name, channels[name].update(held.get(name, EMPTY), values))

    if is_step:
        for name in list(held):
            if name not in written:
                draft.put(name, channels[name].update(held[name], ()))
        sends_pending = TASKS in held and not profile.defers_beside_sends
        if not sends_pending and graph.trigger_to_nodes.keys().isdisjoint(draft.updated):
            draft.finish()

    return Checkpoint(
        checkpoint.id,
        checkpoint.step,
        checkpoint.source,
        held,
        draft.versions,
        draft.version if draft.changed else checkpoint.version,
        # An emptied channel comes back with a newer version, so what was seen of it can go.
        {pair: version for pair, version in seen.items() if pair[1] in held},
        draft.updated if is_step else None,
        checkpoint.ran,
        checkpoint.last_pulled,
        checkpoint.owner,
    )


def finish_channels(graph: Graph, checkpoint: Checkpoint) -> Checkpoint:
    """The finish phase alone."""
    draft = _Draft(graph, checkpoint)
    draft.finish()
    return replace(
        checkpoint, channel_values=draft.values, channel_versions=draft.versions, version=draft.version
    )


def caller_task(writes: Writes, triggers: tuple[str, ...] = ()) -> Task:
    """Writes that come from outside the graph, in a form that `apply_writes` takes."""
    return Task("", "", (PULL, ""), _NOBODY, {}, triggers, writes, done=True)


def local_read(graph: Graph, checkpoint: Checkpoint, own_writes: Writes, profile: Profile) -> Values:
    """What a router sees: the state as the step began, plus the writes of its own task alone."""
    draft = _Draft(graph, checkpoint)
    own = dict(own_writes)
    for key in graph.kinds:
        if key in own or profile.router_forgets_ephemeral:
            values = [own[key]] if key in own else []
            draft.put(key, graph.channels[key].update(draft.values.get(key, EMPTY), values))
    return graph.read(Checkpoint(channel_values=draft.values))


class _Draft:
    """The next checkpoint's channels, while they are being worked out."""

    __slots__ = ("changed", "channels", "updated", "values", "version", "versions")

    def __init__(self, graph: Graph, checkpoint: Checkpoint) -> None:
        self.channels = graph.channels
        self.values = checkpoint.channel_values.copy()
        self.versions = checkpoint.channel_versions.copy()
        self.version = checkpoint.version + 1
        self.updated: set[str] = set()
        self.changed = False

    def finish(self) -> None:
        for name, held in list(self.values.items()):
            self.put(name, self.channels[name].finish(held))

    def put(self, name: str, held: Any) -> None:
        if held is UNCHANGED:
            return
        self.changed = True
        if held is EMPTY:
            del self.values[name], self.versions[name]
            return
        # Writing an equal value is a change too: it gets a new version, and triggers again.
        self.values[name] = held
        self.versions[name] = self.version
        if self.channels[name].is_available(held):
            self.updated.add(name)


def _by_channel(graph: Graph, tasks: Sequence[Task]) -> dict[str, list[Any]]:
    written: dict[str, list[Any]] = {}
    for task in tasks:
        for channel, value in task.writes:
            if channel in graph.channels:
                written.setdefault(channel, []).append(value)
            elif channel not in MARKERS:
                logger.warning("Dropped a write by %s to the unknown channel %s", task.name, channel)
    return written

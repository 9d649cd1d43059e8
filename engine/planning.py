"""The first phase of a step: which tasks run, and whether to pause before they do."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..spec.effects import FunctionCall
from ..spec.paths import HANDLER, task_path
from ..spec.program import START
from ..spec.trace import Actor
from .checkpoint import PULL, PUSH, TASKS, Checkpoint, Task, task_id
from .graph import Graph


def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
    """One PUSH task for each Send, then one PULL task for each triggered node."""
    tasks: list[Task] = []
    step = checkpoint.step + 1
    for index, send in enumerate(checkpoint.channel_values.get(TASKS, ())):
        who = Actor(task_path(scope, send.node, index), checkpoint.id, step)
        tasks.append(
            Task(task_id(checkpoint.id, who.task), send.node, (PUSH, index), who, send.arg, (TASKS,))
        )
    if triggered := _triggered_nodes(graph, checkpoint):
        state = graph.read(checkpoint)
        for name in sorted(triggered):
            node = graph.nodes[name]
            who = Actor(task_path(scope, name), checkpoint.id, step)
            given = graph.node_input(node, checkpoint, state)
            tasks.append(
                Task(task_id(checkpoint.id, who.task), name, (PULL, name), who, given, tuple(node.triggers))
            )
    return tasks


def prepare_handler_task(failed: Task) -> Task:
    """A handler gets the failed task's input, and sorts just after it."""
    who = replace(failed.who, task=failed.who.task + HANDLER)
    return Task(
        task_id(who.checkpoint, who.task), failed.name, (*failed.path[:2], HANDLER), who, failed.input
    )


def prepare_call_task(caller: Task, call: FunctionCall) -> Task:
    who = replace(caller.who, task=call.task)
    name = task_path(caller.name, call.function.name)
    return Task(task_id(who.checkpoint, who.task), name, caller.path, who, call.arg)


def should_interrupt(
    checkpoint: Checkpoint, seen_version: int, breakpoints: tuple[str, ...], nodes: Iterable[str]
) -> bool:
    """Whether to pause before or after a step of these nodes.

    `seen_version` is the newest version at the last resume. Until some channel moves past it the
    run is still where it paused, and must not pause there again.
    """
    if checkpoint.version <= seen_version:
        return False
    if breakpoints == ("*",):
        return any(name != START for name in nodes)
    return any(name in breakpoints for name in nodes)


def _triggered_nodes(graph: Graph, checkpoint: Checkpoint) -> set[str]:
    """Those that subscribe to an available channel whose version they have not seen.

    Knowing which channels were updated only narrows the search: scanning them all gives the same plan.
    """
    held, updated = checkpoint.channel_values, checkpoint.updated_channels
    triggered: set[str] = set()
    for channel in held if updated is None else updated:
        subscribers = graph.trigger_to_nodes.get(channel)
        if subscribers and channel in held and graph.channels[channel].is_available(held[channel]):
            version = checkpoint.channel_versions[channel]
            for node in subscribers:
                if version > checkpoint.versions_seen.get((node, channel), 0):
                    triggered.add(node)
    return triggered

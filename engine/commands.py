"""The update and goto that a caller sends with a resume. They join the step that is open."""

from ..spec.program import ONE_WRITE_KINDS
from .checkpoint import PULL, Checkpoint, Writes
from .graph import Graph, edge_to
from .phases import Context
from .writes import caller_task, finish_channels


def merge_commands(graph: Graph, earlier: Writes, later: Writes) -> Writes:
    """Two Commands have an order, so the later one's value replaces the earlier's without a conflict."""
    replaced = {channel for channel, _ in later if graph.kinds.get(channel) in ONE_WRITE_KINDS}
    return [write for write in earlier if write[0] not in replaced] + later


def apply_commands(graph: Graph, checkpoint: Checkpoint, writes: Writes, context: Context) -> Checkpoint:
    phases = context.phases
    # A goto must not put off a deferred node that is already due.
    due = {
        edge_to(task.name)
        for task in phases.prepare_next_tasks(graph, checkpoint, "")
        if task.path[0] == PULL
    }
    command = caller_task([write for write in writes if write[0] not in due])
    checkpoint = phases.apply_writes(graph, checkpoint, [command], context.profile)
    # If it names only deferred nodes, there may be nothing for them to wait for.
    return (
        checkpoint if phases.prepare_next_tasks(graph, checkpoint, "") else finish_channels(graph, checkpoint)
    )

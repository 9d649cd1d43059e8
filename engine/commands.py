"""The update and goto that a caller sends with a resume. They join the step that is open."""

from itertools import groupby

from ..spec.program import ONE_WRITE_KINDS
from .checkpoint import NO_WRITES, PULL, Checkpoint, Writes
from .graph import Graph, edge_to
from .phases import Context
from .writes import caller_task, finish_channels

_END_OF_COMMAND = (NO_WRITES, None)


def merge_commands(graph: Graph, earlier: Writes, later: Writes) -> Writes:
    """Two Commands have an order, so the later one's value replaces the earlier's without a conflict."""
    replaced = {channel for channel, _ in later if graph.kinds.get(channel) in ONE_WRITE_KINDS}
    return [*(write for write in earlier if write[0] not in replaced), *later, _END_OF_COMMAND]


def apply_commands(graph: Graph, checkpoint: Checkpoint, writes: Writes, context: Context) -> Checkpoint:
    """The updates land as one batch, and then each Command's goto in its turn."""
    if updates := [write for write in writes if write[0] in graph.kinds]:
        checkpoint = context.phases.apply_writes(graph, checkpoint, [caller_task(updates)], context.profile)
    gotos = [write for write in writes if write[0] not in graph.kinds]
    for is_end, goto in groupby(gotos, lambda write: write == _END_OF_COMMAND):
        if not is_end:
            checkpoint = _apply_goto(graph, checkpoint, list(goto), context)
    return checkpoint


def _apply_goto(graph: Graph, checkpoint: Checkpoint, writes: Writes, context: Context) -> Checkpoint:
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

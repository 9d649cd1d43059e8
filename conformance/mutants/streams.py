"""Bugs in the streams. The run itself is right."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...engine.checkpoint import RETURN, Checkpoint, PendingWrites, Task, marker
from ...engine.graph import Graph
from ...engine.phases import Context
from ...engine.records import GraphInterrupt
from ...spec.effects import Signal
from ...spec.paths import node_of
from ...spec.profile import Profile
from ...spec.trace import Chunk
from .catalogue import mutant
from .seams import each_call, relay, stream, swap


@mutant("stream-values", "a state is missing", stream("values"))
def values_lag_one_step(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """The state is streamed before a step's writes are applied, so the last one never is."""
    return earlier[-1:]


@mutant("stream-values-whole", "empty chunk", each_call)
def interrupt_chunk_has_no_state(context: Context) -> None:
    """An interrupt is streamed as a chunk that holds nothing else."""
    real = context.phases

    def step_outcome(signals: Sequence[Signal]) -> Signal | None:
        if isinstance(outcome := real.step_outcome(signals), GraphInterrupt):
            context.emit("", Chunk("values", {}))
        return outcome

    swap(context, step_outcome=step_outcome)


@mutant("stream-updates", "a function too many", each_call)
def finished_function_is_streamed_again(context: Context) -> None:
    """A call that brings an answer reports the stored results of functions as if they were new."""
    real = context.phases

    def restore(tasks: list[Task], pending: PendingWrites, profile: Profile) -> list[Task]:
        for writes in pending.values() if context.answers else ():
            if token := marker(writes, RETURN):
                context.emit("", Chunk("updates", token, node_of(token)))
        return real.restore(tasks, pending, profile)

    swap(context, restore=restore)


@mutant("stream-updates", "a chunk is missing", stream("updates"))
def empty_update_is_not_streamed(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """A task that wrote nothing is not reported."""
    return [chunk] if chunk.data else []


@mutant("stream-updates", "a chunk too many", stream("updates"))
def update_is_streamed_per_key(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """A task's update is reported once for each key that it wrote."""
    return [chunk] * max(1, len(chunk.data))


@mutant("stream-custom", "a chunk is missing", stream("custom"))
def last_custom_chunk_is_lost(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """A custom chunk is buffered until the next one, and the buffer is not flushed at the end."""
    return earlier[-1:]


@mutant("stream-custom", "a chunk too many", stream("custom"))
def custom_buffer_is_not_cleared(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """Each custom chunk brings the one before it along again."""
    return [*earlier[-1:], chunk]


@mutant("stream-custom", "out of order", each_call)
def custom_buffer_is_a_stack(context: Context) -> None:
    """Custom chunks are held until the run has nothing more to plan, and then delivered newest first."""
    real, log, held = context.phases, context.host.log, list[Chunk]()

    def hold(chunk: Chunk) -> list[Chunk]:
        if chunk.mode != "custom":
            return [chunk]
        held.append(chunk)
        return []

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        while held and not tasks:
            log(held.pop())
        return tasks

    relay(context, hold)
    swap(context, prepare_next_tasks=prepare_next_tasks)


@mutant("stream-tasks", "a task's start is missing", stream("tasks"))
def start_is_streamed_once_per_node(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """Starts are told apart by node name, so a node's second task has none."""
    return [] if chunk.data == "start" and chunk in earlier else [chunk]


@mutant("stream-tasks", "a task's end is missing", stream("tasks"))
def only_newest_task_ends(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """The stream tracks one running task, so only the one that started last is seen to end."""
    started = [each.name for each in earlier if each.data == "start"]
    return [] if chunk.data == "end" and chunk.name != started[-1] else [chunk]


@mutant("stream-checkpoints", "a checkpoint is missing", stream("checkpoints"))
def unchanged_checkpoint_is_not_streamed(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """A checkpoint with the values of the one before is not reported."""
    return [] if earlier and earlier[-1].data == chunk.data else [chunk]


@mutant("stream-checkpoints", "wrong values", stream("checkpoints"))
def checkpoint_has_previous_values(chunk: Chunk, earlier: list[Chunk]) -> list[Chunk]:
    """A checkpoint is reported with the values of the one before."""
    return [replace(chunk, data=earlier[-1].data) if earlier else chunk]

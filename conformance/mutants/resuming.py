"""Bugs in what a resume or a retry makes of the work done before it."""

from typing import Any

from attrs import evolve
from msgspec.structs import replace

from ...engine.checkpoint import ERROR, NO_WRITES, RETURN, Checkpoint, PendingWrites, Task, Writes, marker
from ...engine.graph import Graph
from ...engine.host import Process
from ...engine.phases import Context
from ...simulator.targets.reference.store import Store
from ...spec.effects import Failure, Signal
from ...spec.paths import HANDLER
from ...spec.profile import Profile
from ...spec.program import START, Retry
from ...spec.trace import Request
from ...spec.values import Values
from .catalogue import mutant
from .seams import Front, Real, each_call, front, phase, saver, swap


@mutant("finished-not-rerun", "ran again", phase("restore"))
def resume_reruns_the_step(real: Real[list[Task]], tasks: list[Task], *rest: Any) -> list[Task]:
    """A resume ignores the pending writes, and runs every task of the open step."""
    return tasks


@mutant("finished-not-rerun", "ran again, having written nothing", phase("commit"))
def silent_task_leaves_no_record(real: Real[Writes], *arguments: Any) -> Writes:
    """There is no NO_WRITES marker, so a task that wrote nothing looks as if it had never run."""
    return [write for write in real(*arguments) if write[0] != NO_WRITES]


@mutant("finished-not-rerun", "ran again", saver)
class CallResultsAreNotSaved(Store):
    """The saver drops the result of a functional task, which is not a write to any channel."""

    def put_writes(self, task: str, checkpoint: int, task_id: str, writes: Writes) -> Process[None]:
        return super().put_writes(task, checkpoint, task_id, [each for each in writes if each[0] != RETURN])


@mutant("finished-handler-not-rerun", "ran again", each_call)
def finished_handler_reruns(context: Context) -> None:
    """A resume schedules the handler of every failed task, without looking for its result."""
    context.profile = evolve(context.profile, reruns_finished_handlers=True)


@mutant("unfinished-reruns", "failed in its body", phase("restore"))
def error_counts_as_a_result(
    real: Real[list[Task]], tasks: list[Task], pending: PendingWrites, profile: Profile
) -> list[Task]:
    """A resume takes a task that recorded an error for a finished one."""
    for task in tasks:
        task.done = marker(pending.get(task.id, []), ERROR) is not None
    return real(tasks, pending, profile)


@mutant("unfinished-reruns", "failed in its router", each_call)
def failed_router_counts_as_done(context: Context) -> None:
    """A node's writes are saved though its router fails, so the resume skips it and its route is lost."""
    real, planned, unrouted = context.phases, list[Task](), dict[str, Writes]()

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        planned.extend(tasks)
        return tasks

    def local_read(graph: Graph, checkpoint: Checkpoint, own: Writes, profile: Profile) -> Values:
        unrouted.update({task.id: own for task in planned if task.writes is own})
        return real.local_read(graph, checkpoint, own, profile)

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        return (not handled and unrouted.get(task.id)) or real.commit(task, signal, answers, handled)

    swap(context, prepare_next_tasks=prepare_next_tasks, local_read=local_read, commit=commit)


@mutant("unfinished-reruns", "failed in its handler", phase("restore"))
def unfinished_handler_is_dropped(real: Real[list[Task]], *arguments: Any) -> list[Task]:
    """A resume knows that a node's error was handled, but does not schedule the handler again."""
    return [task for task in real(*arguments) if task.done or task.path[-1] != HANDLER]


@mutant("caller-update-once", "wrong read", front)
class AnswerDropsItsUpdate(Front):
    """A Command that carries an answer loses its update."""

    def call(self, request: Request) -> None:
        self.engine.call(replace(request, values={}) if request.replies else request)


@mutant("recovery", None, saver)
class InputIsNotSaved(Store):
    """The input checkpoint is saved without the input, so a restart from it runs on an empty one."""

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        if START in checkpoint.channel_values:
            checkpoint = replace(checkpoint, channel_values=checkpoint.channel_values | {START: {}})
        return super().put(scope, namespace, checkpoint)


@mutant("retry-like-resume", None, each_call)
def retry_result_is_discarded(context: Context) -> None:
    """A retry closes the call's buffer of updates, and whatever is written to it later is lost."""
    real, retried = context.phases, False

    def should_retry(retries: tuple[Retry, ...], failure: Failure, attempts: int) -> bool:
        nonlocal retried
        retried = real.should_retry(retries, failure, attempts)
        return retried

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        if retried:
            task.writes = [each for each in task.writes if each[0] not in context.scenario.program.kinds()]
        return real.commit(task, signal, answers, handled)

    swap(context, should_retry=should_retry, commit=commit)

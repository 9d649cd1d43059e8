"""What a task leaves in the pending writes when it ends, and what a resume makes of that."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..spec.effects import Failure, Interrupted, Signal
from ..spec.paths import HANDLER
from ..spec.profile import Profile
from .checkpoint import (
    ERROR,
    ERROR_SOURCE_NODE,
    INTERRUPT,
    NO_WRITES,
    RESUME,
    UNFINISHED_MARKERS,
    PendingWrites,
    Task,
    Writes,
    marker,
)
from .planning import prepare_handler_task


class Pending(NamedTuple):
    """A question that waits for its answer."""

    id: str
    question: str


class GraphInterrupt(Interrupted):
    """Carries no question when the pause is a breakpoint."""

    def __init__(self, questions: Sequence[Pending] = ()) -> None:
        super().__init__()
        self.questions = tuple(questions)


class GraphDrained(Interrupted):
    pass


def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
    """The record of one task's end. It replaces any earlier record of the task."""
    if signal is None:
        # Without a marker, a task that wrote nothing would look as if it had never run.
        finished = task.writes or [(NO_WRITES, None)]
        # An engine whose profile runs a finished handler again still owes it its answers.
        return [*finished, (RESUME, answers)] if answers and task.path[-1] == HANDLER else finished
    record: Writes = [(RESUME, answers)]
    if isinstance(signal, Interrupted):
        return [*record, (INTERRUPT, signal.questions if isinstance(signal, GraphInterrupt) else ())]
    record.append((ERROR, signal.kind if isinstance(signal, Failure) else "cancelled"))
    if handled:
        record += [(ERROR_SOURCE_NODE, task.name), *task.writes]
    return record


def is_finished(record: Writes) -> bool:
    return bool(record) and record[0][0] not in UNFINISHED_MARKERS


def restore(tasks: list[Task], pending: PendingWrites, profile: Profile) -> list[Task]:
    """Give planned tasks what they recorded in earlier calls, and add the handlers that are due."""
    handlers: list[Task] = []
    for task in tasks:
        record = pending.get(task.id, [])
        if is_finished(record):
            task.writes, task.done = record, True
        elif marker(record, ERROR_SOURCE_NODE):
            task.writes, task.done = record, True
            handler = prepare_handler_task(task)
            handlers += (
                [handler] if profile.reruns_finished_handlers else restore([handler], pending, profile)
            )
    return tasks + handlers


def recall_answers(record: Writes) -> list[Any]:
    """The answers that a task has had, in the order it asked."""
    return list(marker(record, RESUME) or ())


def pending_questions(tasks: Sequence[Task], pending: PendingWrites) -> list[Pending]:
    return [
        question
        for task in tasks
        if not task.done
        for question in marker(pending.get(task.id, []), INTERRUPT) or ()
    ]


def interrupt_id(task_id: str, asked_before: int) -> str:
    """Each question of a task has its own id, so an old answer cannot reach a later question."""
    return f"{task_id}:{asked_before}"


def find_answer(answers: dict[str, Any], task_id: str, asked_before: int) -> Any:
    """None if the caller gave none."""
    return answers.get(interrupt_id(task_id, asked_before))

"""What the caller is told of a paused run, by the call and by the state."""

from collections import Counter
from collections.abc import Iterator

from ...spec.trace import CONFLICT, Asked, Question
from ..merging import States
from ..record import Attempt, Call, Record
from ..violation import Violation
from .errors import may_conflict

_STATE = "state-shows-waiting-tasks"


def check(record: Record, states: States) -> Iterator[Violation]:
    for call in record.calls:
        state = call.state
        if state and state.error:
            if state.error != CONFLICT or not may_conflict(record, call.until):
                message = f"Reading the state raised ({state.error})."
                yield Violation(_STATE, "unreadable", call.until, message, "a state", state.error)
        elif call.is_calm and state:
            waiting = [each for each in call.attempts if not each.parent and each.outcome == "interrupted"]
            reported = call.returned.questions
            if reported is not None and (waiting or reported):
                yield from _check_questions("questions-reported", "The call", call, waiting, reported)
            if waiting or state.questions:
                yield from _check_questions(_STATE, "The state", call, waiting, state.questions)
            if waiting:
                yield from _check_next(record, call, waiting)


def _check_questions(
    clause: str, teller: str, call: Call, waiting: list[Attempt], told: tuple[Question, ...]
) -> Iterator[Violation]:
    """A task whose functions or subgraph ask several things need not pass up all of them."""
    asked = [event for _, event in call.dialogue if isinstance(event, Asked)]
    texts = [question.text for question in told]
    by_task: dict[str, list[str]] = {attempt.task.path: [] for attempt in waiting}
    for event in asked:
        by_task.get(event.who.task.partition("|")[0], []).append(event.question)
    open_texts = sorted(text for each in by_task.values() for text in each)
    shown = set(texts)
    if len(shown) < len(texts):
        message = f"{teller} lists a question twice."
        yield Violation("questions-reported", "listed twice", call.until, message, open_texts, texts)
    if shown.difference(open_texts):
        message = f"{teller} lists a question that no task is waiting on."
        yield Violation(clause, "stale question", call.until, message, open_texts, texts)
    for attempt in waiting:
        path = attempt.task.path
        if by_task[path] and shown.isdisjoint(by_task[path]) and not _may_have_dropped(attempt):
            message = f"{teller} does not list the question that {path} is waiting on."
            yield Violation(clause, "question missing", call.until, message, open_texts, texts, path)
            return


def _may_have_dropped(attempt: Attempt) -> bool:
    """Whether its questions may all have gone with a subgraph that failed or commanded its parent."""
    below = [each for each in attempt.call.attempts if each.task.path.startswith(attempt.task.path + "|")]
    return any(each.outcome == "failed" or each.task.node.to_parent for each in below)


def _check_next(record: Record, call: Call, waiting: list[Attempt]) -> Iterator[Violation]:
    assert call.state is not None
    names = sorted([attempt.task.node.name for attempt in waiting])
    if names == list(call.state.next):
        return
    wanted, shown = Counter(names), Counter(call.state.next)
    # An engine that runs finished handlers again is right to list them.
    step = waiting[0].task.step
    handled = Counter(task.node.name for task in step.tasks.values() if task.part == "handler")
    extra = shown - wanted - (handled if record.profile.reruns_finished_handlers else Counter[str]())
    if wanted - shown or extra:
        symptom = "waiting task missing" if wanted - shown else "finished task listed"
        message = "The state's `next` does not name the tasks that are waiting."
        yield Violation(_STATE, symptom, call.until, message, names, list(call.state.next))

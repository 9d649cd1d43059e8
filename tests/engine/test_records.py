import pytest

from pregelsim.engine.checkpoint import (
    ERROR,
    ERROR_SOURCE_NODE,
    INTERRUPT,
    NO_WRITES,
    PULL,
    RESUME,
    Task,
)
from pregelsim.engine.policy import step_outcome
from pregelsim.engine.records import GraphInterrupt, Pending, commit, find_answer, restore
from pregelsim.spec.effects import Cancelled, Failure
from pregelsim.spec.profile import Profile
from pregelsim.spec.trace import Actor

WHY, HOW = Pending("1", "why?"), Pending("2", "how?")
HANDLED = [(RESUME, []), (ERROR, "planned"), (ERROR_SOURCE_NODE, "a")]


def task(*writes):
    return Task("id", "a", (PULL, "a"), Actor("a", 1, 1), {"x": 1}, writes=list(writes))


@pytest.mark.parametrize(
    ("writes", "signal", "answers", "record"),
    [
        ([("x", 1)], None, ["yes"], [("x", 1)]),
        ([], None, ["yes"], [(NO_WRITES, None)]),
        ([("x", 1)], GraphInterrupt([WHY]), ["yes"], [(RESUME, ["yes"]), (INTERRUPT, (WHY,))]),
        ([("x", 1)], Failure("planned"), ["yes"], [(RESUME, ["yes"]), (ERROR, "planned")]),
        ([("x", 1)], Cancelled(), [], [(RESUME, []), (ERROR, "cancelled")]),
    ],
)
def test_commit(writes, signal, answers, record):
    assert commit(task(*writes), signal, answers, False) == record


def test_commit_names_the_node_whose_error_went_to_a_handler():
    assert commit(task(), Failure("planned"), [], True) == HANDLED


@pytest.mark.parametrize(
    ("record", "done"),
    [
        ([("x", 1)], True),
        ([(NO_WRITES, None)], True),
        ([], False),
        ([(RESUME, ["yes"]), (INTERRUPT, (WHY,))], False),
        ([(RESUME, []), (ERROR, "planned")], False),
    ],
)
def test_restore_keeps_a_task_in_the_plan_and_marks_it_done_only_if_it_finished(record, done):
    assert [(each.name, each.done) for each in restore([task()], {"id": record}, Profile())] == [("a", done)]


def test_restore_schedules_the_handler_on_the_failed_input():
    failed, handler = restore([task()], {"id": HANDLED}, Profile())
    assert failed.done
    assert (handler.who.task, handler.input, handler.done) == ("a:handler", {"x": 1}, False)


def test_an_answer_belongs_to_one_question_of_one_task():
    answers = {"id:0": False}
    assert find_answer(answers, "id", 0) is False
    assert find_answer(answers, "id", 1) is None
    assert find_answer(answers, "other", 0) is None


def test_the_interrupts_of_a_step_merge_into_one():
    assert step_outcome([GraphInterrupt([HOW]), GraphInterrupt([WHY])]).questions == (WHY, HOW)


def test_the_first_failure_outranks_interrupts_and_cancellations():
    first = Failure("injected")
    assert step_outcome([GraphInterrupt([WHY]), Cancelled(), first, Failure("planned")]) is first

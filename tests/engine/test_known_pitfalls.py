"""Cases that released engines have got wrong, each with its right outcome."""

import pytest

from pregelsim.spec.profile import Profile
from pregelsim.spec.program import Ask, Emit, Fail, Handler, Join, Key, Retry, Route, Router, Write
from pregelsim.spec.scenario import Answer, Resume

TO_B = Router((Route(("b",)),))
THREADS = Profile(siblings="await")


def test_a_route_survives_its_router_failing_once(play, graph, node):
    failed, resumed = play(graph("a", node("a", router=TO_B), node("b")), Resume(), moves=["fail a router"])
    assert failed.ending == "injected"
    assert (resumed.ran, resumed.values) == (["a", "b"], {"log": ["a", "b"]})


@pytest.mark.parametrize(("fault", "ending"), [("fail x node", "injected"), ("cancel x node", "cancelled")])
def test_a_route_survives_its_router_being_stopped(play, graph, node, fault, ending):
    program = graph("ax", node("a", router=TO_B), node("x"), node("b"))
    stopped, resumed = play(program, Resume(), moves=["release a node", fault])
    assert (stopped.ending, len(stopped.read_by("a"))) == (ending, 2)
    assert resumed.values == {"log": ["a", "x", "b"]}


def test_a_bare_answer_is_not_reused_for_the_next_question(play, graph, node):
    *_, resumed = play(graph("a", node("a", Ask(), Ask())), Answer(bare=True), Resume())
    assert (resumed.answers, resumed.questions) == ([("a?0", "answer1.0")], ["a?1"])


def test_a_join_fires_once_after_a_late_save_and_a_crash(play, graph, node):
    nodes = node("a"), node("b", edges=("c",)), node("c"), node("d")
    program = graph("ab", *nodes, joins=(Join(("a", "c"), "d"),))
    # The checkpoint after a and b is saved only when c has reached the join too.
    ahead = ["release - checkpoint 0", "release - checkpoint 1", *(f"release {each} node" for each in "abc")]
    moves = [*ahead, "release - checkpoint 2", "crash - checkpoint 3"]
    crashed, resumed = play(program, Resume(), moves=moves, saver="slow")
    assert (crashed.ending, crashed.ran, crashed.state.next) == ("crashed", ["a", "b", "c", "d"], ("c",))
    assert (resumed.ran, resumed.values) == (["c", "d"], {"log": ["a", "b", "c", "d"]})


def test_a_handled_error_is_not_raised_when_a_sibling_shares_the_step(play, graph, node):
    failing = node("a", Fail(), writes=(), handler=Handler(writes=(Write("log"),)))
    (call,) = play(graph("ab", failing, node("b")))
    assert (call.ending, call.values) == ("returned", {"log": ["a", "b"]})


def test_an_answered_task_that_returns_nothing_finishes_once(play, graph, node):
    program = graph("ab", node("a", Ask(), writes=()), node("b", Ask()))
    _, first, second = play(program, Answer(only=(0,)), Answer())
    assert (first.questions, second.ran, second.state.next) == (["b?0"], ["b"], ())


def test_next_names_a_task_that_waits_on_its_second_question(play, graph, node):
    _, answered = play(graph("a", node("a", Ask(), Ask())), Answer())
    assert (answered.state.next, answered.questions) == (("a",), ["a?1"])


def test_naming_the_latest_checkpoint_keeps_finished_tasks(play, graph, node):
    _, resumed = play(graph("ab", node("a"), node("b", Ask())), Answer(name_checkpoint=True))
    assert (resumed.ran, resumed.values) == (["b"], {"log": ["a", "b"]})


def test_the_update_of_each_answer_is_applied_once(play, graph, node):
    *_, last = play(graph("a", node("a", Ask(), Ask(), Ask())), *[Answer(update=("log",))] * 3)
    assert last.values == {"log": ["update1", "update2", "update3", "a"]}


def test_a_retry_keeps_the_answer(play, graph, node):
    _, resumed = play(graph("a", node("a", Ask(), retries=(Retry(),))), Answer(), moves=["fail 1/a node 1"])
    assert resumed.answers == [("a?0", "answer1.0"), ("a?0", "answer1.0")]
    assert (resumed.questions, resumed.values) == ([], {"log": ["a"]})


def test_a_failure_is_not_cached(play, graph, node):
    program = graph("a", node("a", cached=True))
    failed, again = play(program, Resume(), moves=["fail a node"], profile=THREADS)
    assert (failed.ending, again.ran, again.values) == ("injected", ["a"], {"log": ["a"]})


def test_no_key_is_lost_to_a_failed_background_save(play, graph, node):
    program = graph("a", node("a", writes=(Write("x"),), edges=("b",)), node("b"), keys=(Key("x"),))
    failed, resumed = play(program, Resume(), moves=["reject - checkpoint 2"], saver="slow")
    assert (failed.ending, resumed.values) == ("saver", {"x": "a", "log": ["b"]})


def test_a_drain_does_not_use_up_a_breakpoint(play, graph, node):
    program = graph("a", node("a", edges=("b",)), node("b"), interrupt_before=("b",))
    paused, resumed = play(program, Resume(), moves=["drain a node"])
    # The pause outranks the drain, so the caller hears of it before anything can pass it.
    assert (paused.ending, paused.state.next, resumed.ran) == ("returned", ("b",), ["b"])


def test_a_custom_stream_finishes_with_one_worker(play, graph, node):
    program = graph("ab", node("a", Emit()), node("b", Emit()))
    (call,) = play(program, streams=("custom",), max_concurrency=1, profile=THREADS)
    assert (call.ending, call.stream("custom")) == ("returned", ["a!0", "b!0"])

import pytest

from pregelsim.spec.profile import Profile
from pregelsim.spec.program import Ask, Call, Fail, Function, Handler, Retry, Route, Router, Write
from pregelsim.spec.scenario import Answer, Resume
from pregelsim.spec.trace import Saved

HANDLER = Handler(writes=(Write("log"),))


def test_tasks_are_committed_in_finish_order_and_merged_in_path_order(play, graph, node):
    (call,) = play(graph("ab", node("a"), node("b")), moves=["release b node"])
    assert [save.task for save in call.only(Saved) if save.kind == "writes"] == ["__start__", "b", "a"]
    assert call.values == {"log": ["a", "b"]}


def test_a_task_that_starts_late_and_its_router_see_nothing_of_a_sibling(play, graph, node):
    program = graph("ab", node("a"), node("b", router=Router()))
    (call,) = play(program, first=("log",), max_concurrency=1)
    assert call.read_by("b") == [{"log": ["input0"]}, {"log": ["input0", "b"]}]


def test_a_failure_cancels_running_siblings_and_finished_ones_are_kept(play, graph, node):
    program = graph("abc", node("a", edges=("d",)), node("b"), node("c"), node("d"))
    failed, resumed = play(program, Resume(), moves=["release a node", "fail b node"])
    assert (failed.ending, failed.ran, failed.stopped) == ("injected", ["a", "b", "c"], ["c"])
    assert resumed.steps == [["b", "c"], ["d"]]
    assert resumed.values == {"log": ["a", "b", "c", "d"]}


def test_an_engine_that_awaits_lets_started_siblings_finish_and_starts_no_other(play, graph, node):
    program = graph("abc", node("a", Fail()), node("b"), node("c"))
    (call,) = play(program, profile=Profile(siblings="await"), max_concurrency=2)
    assert (call.ending, call.ran, call.stopped) == ("planned", ["a", "b"], [])
    assert (call.values, call.state.next) == ({"log": ["b"]}, ("a", "c"))


def test_a_cancelled_call_does_not_close_its_step(play, graph, node):
    program = graph("ab", node("a", edges=("c",)), node("b"), node("c"))
    (call,) = play(program, moves=["release a node", "cancel b node"])
    assert (call.ending, call.ran, call.state.next) == ("cancelled", ["a", "b"], ("b",))


def test_interrupts_let_siblings_finish_and_are_reported_together(play, graph, node):
    (call,) = play(graph("abc", node("a", Ask()), node("b", Ask()), node("c")))
    assert (call.ending, call.questions, call.values) == ("returned", ["a?0", "b?0"], {"log": ["c"]})


def test_a_failure_outranks_an_interrupt(play, graph, node):
    (call,) = play(graph("ab", node("a", Ask()), node("b", Fail())))
    assert call.ending == "planned"


def test_a_task_that_wrote_nothing_is_not_run_again(play, graph, node):
    _, resumed = play(graph("ab", node("a", writes=()), node("b", Ask())), Answer())
    assert resumed.ran == ["b"]


@pytest.mark.parametrize(
    ("retries", "tries"),
    [
        ((), 1),
        ((Retry(1),), 1),
        ((Retry(3),), 3),
        ((Retry(3, "injected"),), 1),
        ((Retry(2, "planned"), Retry(5)), 2),
        ((Retry(2, "timeout"), Retry(5)), 5),
    ],
)
def test_the_first_matching_policy_gives_the_number_of_tries(play, graph, node, retries, tries):
    (call,) = play(graph("a", node("a", Fail(), retries=retries)))
    assert (call.ending, len(call.ran)) == ("planned", tries)


def test_a_retry_starts_without_the_writes_of_the_failed_attempt(play, graph, node):
    (call,) = play(graph("a", node("a", router=Router(), retries=(Retry(),))), moves=["fail a router"])
    assert (call.ran, call.values) == (["a", "a"], {"log": ["a"]})


def test_an_interrupt_is_neither_retried_nor_handled(play, graph, node):
    (call,) = play(graph("a", node("a", Ask(), retries=(Retry(3),), handler=HANDLER)))
    assert (call.ran, call.questions) == (["a"], ["a?0"])


def test_a_handler_runs_after_the_retries_in_the_same_step_and_no_edge_fires(play, graph, node):
    failing = node("a", Fail(), retries=(Retry(2),), handler=HANDLER, edges=("b",))
    (call,) = play(graph("a", failing, node("b")), first=("log",))
    assert (call.ending, call.steps) == ("returned", [["a", "a", "a:handler"]])
    assert call.read_by("a:handler") == [{"log": ["input0"]}]
    assert call.values == {"log": ["input0", "a"]}


def test_a_handler_routes_with_its_own_goto(play, graph, node):
    (call,) = play(graph("a", node("a", Fail(), handler=Handler(goto=(Route(("b",)),))), node("b")))
    assert call.steps == [["a", "a:handler"], ["b"]]


def test_a_handler_has_no_handler_and_a_resume_runs_it_alone(play, graph, node):
    program = graph("a", node("a", Fail(), handler=HANDLER))
    failed, resumed = play(program, Resume(), moves=["fail a:handler node"])
    assert (failed.ending, failed.ran) == ("injected", ["a", "a:handler"])
    assert (resumed.ending, resumed.ran) == ("returned", ["a:handler"])


@pytest.mark.parametrize(("reruns", "ran"), [(False, ["b"]), (True, ["b", "a:handler"])])
def test_a_finished_handler_runs_again_only_if_the_profile_says_so(play, graph, node, reruns, ran):
    program = graph("ab", node("a", Fail(), handler=HANDLER), node("b", Ask()))
    _, resumed = play(program, Answer(), profile=Profile(reruns_finished_handlers=reruns))
    assert (resumed.ran, resumed.values) == (ran, {"log": ["a", "b"]})


@pytest.mark.parametrize(("keeps", "log"), [(False, None), (True, ["a", "b"])])
def test_the_profile_says_whether_a_failed_router_leaves_its_node_writes(play, graph, node, keeps, log):
    failing = node("a", edges=("b",), router=Router(fails_one_in=1), handler=Handler())
    (call,) = play(graph("a", failing, node("b")), profile=Profile(keeps_partial_writes=keeps))
    assert call.values.get("log") == log


def test_a_step_timeout_stops_what_still_runs_and_outranks_an_interrupt(play, graph, node):
    program = graph("abc", node("a"), node("b", Ask()), node("c"), step_timeout=True)
    (call,) = play(program, moves=["release a node", "release b node", "stall c node"])
    assert (call.ending, call.stopped, call.values) == ("step timeout", ["c"], {"log": ["a"]})


def test_a_step_timeout_applies_to_a_lone_task(play, graph, node):
    (call,) = play(graph("a", node("a"), step_timeout=True), moves=["stall a node"])
    assert call.ending == "step timeout"


@pytest.mark.parametrize(
    ("retries", "ending", "values"),
    [((), "timeout", {}), ((Retry(2, "timeout"),), "returned", {"log": ["a"]})],
)
def test_a_node_timeout_fails_one_attempt_and_drops_its_writes(play, graph, node, retries, ending, values):
    program = graph("a", node("a", router=Router(), timeout=True, retries=retries))
    (call,) = play(program, moves=["stall a router"])
    assert (call.ending, call.values) == (ending, values)


def test_calls_are_tasks_of_the_callers_step_and_a_resume_reuses_finished_ones(play, graph, node):
    program = graph("a", node("a", Call((Function("f"), Function("g")))))
    failed, resumed = play(program, Resume(), moves=["fail a|g:1 node"])
    assert (failed.ending, failed.steps) == ("injected", [["a", "a|f:0", "a|g:1"]])
    assert resumed.ran == ["a", "a|g:1"]

import pytest

from pregelsim.spec.program import Ask, Emit, Join, Key, Node, Program, Route, Subgraph, Write
from pregelsim.spec.scenario import Answer, Fork, Invoke, ReadHistory, Resume, Update
from pregelsim.spec.trace import HistoryRead, Saved


@pytest.fixture
def chain(graph, node):
    """Makes a program whose nodes, one for each letter, run one after the other."""

    def chain(names, **options):
        nodes = [node(name, edges=tuple(names[at + 1 : at + 2])) for at, name in enumerate(names)]
        return graph(names[0], *nodes, **options)

    return chain


def test_writes_show_in_the_next_step_and_two_edges_make_one_run(play, graph, node):
    (call,) = play(graph("ab", node("a", edges=("c",)), node("b", edges=("c",)), node("c")))
    assert call.read_by("c") == [{"log": ["a", "b"]}]


def test_two_writes_to_a_last_value_fail_the_step(play, graph, node):
    nodes = [node(name, writes=(Write("x", "constant"),)) for name in "ab"]
    (call,) = play(graph("ab", *nodes, keys=(Key("x"),)))
    assert call.ending == "conflict"


def test_a_join_waits_for_its_longer_branch_and_then_for_both_again(play, graph, node):
    nodes = node("a"), node("b", edges=("c",)), node("c"), node("d")
    calls = play(graph("ab", *nodes, joins=(Join(("a", "c"), "d"),)), Invoke())
    assert [call.steps for call in calls] == [[["a", "b"], ["c"], ["d"]]] * 2


def test_finish_releases_a_deferred_node_and_does_not_end_the_run(play, graph, node):
    program = graph(
        "a",
        node("a", edges=("b", "x")),
        node("b"),
        node("x", defer=True, edges=("c", "y")),
        node("c"),
        node("y", defer=True),
    )
    assert play(program)[0].steps == [["a"], ["b"], ["x"], ["c"], ["y"]]


def test_a_deferred_node_waits_for_sends(play, graph, node):
    sender = node("a", edges=("x",), goto=(Route(sends=("b", "b")),))
    (call,) = play(graph("a", sender, node("b"), node("x", defer=True)))
    assert call.steps == [["a"], ["b:0", "b:1"], ["x"]]


def test_an_untracked_value_lasts_for_the_call_and_no_longer(play, graph, node):
    nodes = node("a", writes=(Write("secret"),), edges=("b",)), node("b", Ask())
    paused, resumed = play(graph("a", *nodes, keys=(Key("secret", "untracked"),)), Answer())
    assert (paused.read_by("b"), resumed.read_by("b")) == ([{"secret": "a"}], [{}])


def test_checkpoints_count_steps_from_the_input(play, chain):
    (call,) = play(chain("ab"), ReadHistory())
    history = [(each.step, each.source, each.next) for each in call.only(HistoryRead)[0].snapshots]
    assert history == [
        (2, "loop", ()),
        (1, "loop", ("b",)),
        (0, "loop", ("a",)),
        (-1, "input", ("__start__",)),
    ]


@pytest.mark.parametrize(("durability", "checkpoints"), [("sync", 4), ("async", 4), ("exit", 1)])
def test_durability_decides_how_many_checkpoints_are_saved(play, chain, durability, checkpoints):
    (call,) = play(chain("ab"), durability=durability, saver="slow")
    assert sum(save.kind == "checkpoint" for save in call.only(Saved)) == checkpoints
    assert call.values == {"log": ["a", "b"]}


@pytest.mark.parametrize("breakpoint", [{"interrupt_before": ("b",)}, {"interrupt_after": ("a",)}])
def test_a_breakpoint_pauses_and_the_resume_passes_it(play, chain, breakpoint):
    paused, resumed = play(chain("abc", **breakpoint), Resume())
    assert (paused.ran, paused.state.next, resumed.ran) == (["a"], ("b",), ["b", "c"])


def test_a_loop_pauses_at_each_visit(play, graph, node):
    looping = node("a", goto=(Route(("a",), while_key="log", below=1),))
    calls = play(graph("a", looping, interrupt_before=("*",)), Resume(), Resume())
    assert [(call.ran, call.state.next) for call in calls] == [([], ("a",)), (["a"], ("a",)), (["a"], ())]


def test_only_a_resume_passes_a_breakpoint_and_new_input_does_not(play, chain):
    calls = play(chain("a", interrupt_before=("a",)), Invoke(), Resume())
    assert [call.ran for call in calls] == [[], [], ["a"]]


@pytest.mark.parametrize(
    ("names", "ran", "ending"),
    [("ab", "ab", "returned"), ("abc", "abc", "recursion limit"), ("abcd", "abc", "recursion limit")],
)
def test_a_limit_of_three_runs_three_steps_and_completes_only_two(play, chain, names, ran, ending):
    (call,) = play(chain(names), recursion_limit=3)
    assert ("".join(call.ran), call.ending) == (ran, ending)


def test_a_resume_has_two_steps_more_than_the_limit(play, chain):
    _, resumed = play(chain("abcdefghij"), Resume(), recursion_limit=3)
    assert ("".join(resumed.ran), resumed.ending) == ("defgh", "recursion limit")


def test_raw_pregel_has_one_step_more_than_the_limit(play):
    program = Program((Key("x"),), (Node("a", writes=(Write("x"),), watches=("x",)),), style="pregel")
    (call,) = play(program, first=("x",), recursion_limit=3)
    assert (len(call.ran), call.ending) == (4, "recursion limit")


def test_a_drain_lets_the_step_finish_and_begins_no_other(play, chain):
    drained, resumed = play(chain("ab"), Resume(), moves=["drain a node"])
    assert (drained.ending, drained.values, resumed.ran) == ("drained", {"log": ["a"]}, ["b"])


def test_new_input_drops_the_open_step_and_its_writes(play, graph, node):
    _, again = play(graph("ab", node("a"), node("b", Ask())), Invoke(("log",)))
    assert again.read_by("a") == [{"log": ["input1"]}]


def test_a_bare_answer_to_two_questions_is_refused(play, graph, node):
    _, refused = play(graph("ab", node("a", Ask()), node("b", Ask())), Answer(bare=True))
    assert (refused.ending, refused.ran) == ("refused", [])


def test_a_fork_runs_its_step_again_and_sees_nothing_later(play, chain):
    _, fork = play(chain("abc"), Fork(back=2))
    assert (fork.ran, fork.read_by("b")) == (["b", "c"], [{"log": ["a"]}])


def test_update_state_fires_the_edges_of_the_node_that_it_acts_as(play, chain):
    _, update, resumed = play(chain("abc"), Update("b", ("log",)), Resume())
    assert (update.ran, update.state.next) == ([], ("c",))
    assert resumed.values == {"log": ["a", "b", "c", "edit1", "c"]}


def test_a_resume_reruns_the_parent_node_while_its_subgraph_continues(play, graph, node):
    child = graph("x", node("x", edges=("y",)), node("y", Ask()))
    paused, resumed = play(graph("a", node("a", Subgraph(child))), Answer())
    assert (paused.questions, resumed.ran) == (["a|y?0"], ["a", "a|y"])


def test_the_values_stream_shows_each_state(play, chain):
    (call,) = play(chain("ab"), first=("log",), streams=("values",))
    assert [state["log"] for state in call.stream("values")] == [
        ["input0"],
        ["input0", "a"],
        ["input0", "a", "b"],
    ]


def test_the_values_stream_shows_a_pause_with_finished_siblings_and_a_resume_without(play, graph, node):
    paused, resumed = play(graph("ab", node("a"), node("b", Ask())), Answer(), streams=("values",))
    assert paused.stream("values") == [{}, {"log": ["a"]}]
    assert resumed.stream("values") == [{}, {"log": ["a", "b"]}]


def test_updates_and_task_ends_are_streamed_in_finish_order(play, graph, node):
    program = graph("ab", node("a"), node("b", writes=()))
    (call,) = play(program, moves=["release b node"], streams=("updates", "tasks"))
    assert call.stream("updates") == [("b", {}), ("a", {"log": ["a"]})]
    assert call.stream("tasks") == [("a", "start"), ("b", "start"), ("b", "end"), ("a", "end")]
    assert call.stream("values") == []


def test_the_checkpoints_stream_starts_with_the_input_checkpoint(play, chain):
    (call,) = play(chain("a"), first=("log",), streams=("checkpoints",))
    assert call.stream("checkpoints") == [{}, {"log": ["input0"]}, {"log": ["input0", "a"]}]


@pytest.mark.parametrize(
    ("streams", "chunks"), [(("custom",), ["a!0", "a!2"]), (("custom", "subgraphs"), ["a!0", "a|x!0", "a!2"])]
)
def test_custom_chunks_keep_their_order_and_leave_a_subgraph_on_request(play, graph, node, streams, chunks):
    child = graph("x", node("x", Emit()))
    (call,) = play(graph("a", node("a", Emit(), Subgraph(child), Emit())), streams=streams)
    assert call.stream("custom") == chunks


def test_an_update_in_a_subgraph_is_read_when_the_parent_resumes(play, graph, node):
    child = graph("a", node("a", edges=("b",)), node("b", Ask()))
    calls = play(graph("p", node("p", Subgraph(child))), Update("a", ("log",), within=("p",)), Resume())
    assert calls[2].read_by("p|b") == [{"log": ["input", "a", "edit1"]}]


def test_a_fork_two_subgraphs_down_reruns_only_what_follows_its_checkpoint(play, graph, node, chain):
    middle = graph("m", node("m", edges=("q",)), node("q", Subgraph(chain("abc"))))
    calls = play(graph("p", node("p", Subgraph(middle))), Fork(back=1, within=("p", "q")))
    assert calls[1].read_by("p|q|c") == [{"log": ["input", "a", "b"]}]
    assert calls[1].read_by("p|m") == calls[1].read_by("p|q|b") == []

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pregelsim.engine.checkpoint import PULL, PUSH, TASKS, Checkpoint
from pregelsim.engine.graph import compile_graph
from pregelsim.engine.planning import prepare_next_tasks, should_interrupt
from pregelsim.engine.writes import apply_writes, caller_task
from pregelsim.spec.profile import Profile
from pregelsim.spec.program import START, Key, Node, Program, Write
from pregelsim.spec.trace import Send

GRAPH = compile_graph(
    Program(
        (Key("x"), Key("y"), Key("later", "after_finish")),
        (Node("b", watches=("x", "y")), Node("a", watches=("x",)), Node("c", watches=("later",))),
        style="pregel",
    )
)


def holding(values, version=1, **fields):
    versions = dict.fromkeys(values, version)
    return Checkpoint(channel_values=values, channel_versions=versions, version=version, **fields)


def plan(checkpoint, scope=""):
    return prepare_next_tasks(GRAPH, checkpoint, scope)


def names(checkpoint):
    return [task.name for task in plan(checkpoint)]


def test_a_node_gets_one_task_however_many_triggers_are_new():
    tasks = plan(holding({"x": 1, "y": 2}))
    assert [(task.path, task.input) for task in tasks] == [
        ((PULL, "a"), {"x": 1, "y": 2}),
        ((PULL, "b"), {"x": 1, "y": 2}),
    ]


def test_a_version_that_a_node_has_seen_does_not_trigger_it():
    seen = {("a", "x"): 3, ("b", "x"): 2}
    assert names(holding({"x": 1}, version=3, versions_seen=seen)) == ["b"]


def test_a_new_version_triggers_only_when_its_channel_is_available():
    channel = GRAPH.channels["later"]
    waiting = channel.update(None, [1])
    assert names(holding({"later": waiting})) == []
    assert names(holding({"later": channel.finish(waiting)})) == ["c"]


def test_each_send_is_a_task_with_its_own_argument():
    tasks = plan(holding({"x": 1, TASKS: [Send("a", {"n": 0}), Send("a", {"n": 1})]}, updated_channels=set()))
    assert [(task.who.task, task.path, task.input) for task in tasks] == [
        ("a:0", (PUSH, 0), {"n": 0}),
        ("a:1", (PUSH, 1), {"n": 1}),
    ]


def test_the_index_looks_only_at_subscribers_of_updated_channels():
    assert GRAPH.trigger_to_nodes == {"x": ["b", "a"], "y": ["b"], "later": ["c"]}
    assert names(holding({"x": 1, "y": 2}, updated_channels={"y"})) == ["b"]


def test_task_ids_are_stable_on_resume_and_new_on_a_fork():
    checkpoint = holding({"x": 1, TASKS: [Send("a", {})]}, id=7)
    ids = [task.id for task in plan(checkpoint)]
    assert len(set(ids)) == 3
    assert [task.id for task in plan(replace(checkpoint))] == ids
    assert {task.id for task in plan(replace(checkpoint, id=8))}.isdisjoint(ids)
    assert {task.id for task in plan(checkpoint, scope="outer")}.isdisjoint(ids)


KINDS = ("append", "any", "topic", "accumulate", "after_finish", "barrier")
SOME_KEYS = st.lists(st.sampled_from(KINDS), min_size=1, max_size=3, unique=True)


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(SOME_KEYS, SOME_KEYS), min_size=1, max_size=5))
def test_the_index_gives_the_plan_of_a_full_scan(wiring):
    nodes = {
        name: Node(name, writes=tuple(map(Write, writes)), watches=tuple(watches))
        for name, (watches, writes) in zip("abcde", wiring, strict=False)
    }
    keys = tuple(Key(kind, kind) for kind in KINDS)
    graph = compile_graph(Program(keys, tuple(nodes.values()), style="pregel"))
    checkpoint, tasks = Checkpoint(), [caller_task([(kind, [0]) for kind in KINDS[:-1]])]
    for _ in range(6):
        checkpoint = apply_writes(graph, checkpoint, tasks, Profile())
        tasks = prepare_next_tasks(graph, checkpoint, "")
        assert tasks == prepare_next_tasks(graph, replace(checkpoint, updated_channels=None), "")
        for task in tasks:
            written = [write.key for write in nodes[task.name].writes]
            task.writes = [(key, task.name if key == "barrier" else [0]) for key in written]


@pytest.mark.parametrize(
    ("version", "seen", "breakpoints", "nodes", "pauses"),
    [
        (2, 1, ("a",), ["b", "a"], True),
        (2, 1, ("a",), ["b"], False),
        (2, 2, ("a",), ["a"], False),
        (2, 1, ("*",), ["b"], True),
        (2, 2, ("*",), ["b"], False),
        (2, 1, ("*",), [START], False),
        (2, 1, ("*",), [], False),
    ],
)
def test_should_interrupt(version, seen, breakpoints, nodes, pauses):
    assert should_interrupt(Checkpoint(version=version), seen, breakpoints, nodes) is pauses

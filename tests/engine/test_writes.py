from copy import deepcopy

from pregelsim.engine.checkpoint import NO_WRITES, PULL, PUSH, TASKS, Checkpoint, Task
from pregelsim.engine.graph import compile_graph
from pregelsim.engine.writes import apply_writes, caller_task, local_read
from pregelsim.spec.profile import Profile
from pregelsim.spec.program import Key, Node, Program
from pregelsim.spec.trace import Actor, Send

GRAPH = compile_graph(
    Program(
        (Key("log", "append"), Key("x"), Key("go"), Key("brief", "ephemeral"), Key("later", "after_finish")),
        (Node("a", watches=("go",)), Node("b", watches=("later",))),
        style="pregel",
    )
)
BEFORE = Checkpoint(
    channel_values={"log": ["old"], "x": 1, "go": 1, "brief": 1},
    channel_versions={"log": 1, "x": 2, "go": 5, "brief": 5},
    version=5,
)


def task(name, *writes, path=None, triggers=("go",)):
    return Task(name, name, path or (PULL, name), Actor(name, 0, 0), {}, triggers, list(writes))


def apply(*tasks, to=BEFORE, **profile):
    return apply_writes(GRAPH, to, tasks, Profile(**profile))


def test_writes_merge_by_code_point_and_then_by_send_index():
    paths = [(PUSH, 10), (PULL, "a"), (PUSH, 2), (PULL, "é"), (PULL, "a", ":handler"), (PULL, "Z")]
    after = apply(*(task("a", ("log", [path[1:]]), path=path) for path in paths))
    assert after.channel_values["log"] == ["old", ("Z",), ("a",), ("a", ":handler"), ("é",), (2,), (10,)]


def test_changed_channels_jump_to_one_shared_version_and_idle_ones_keep_theirs():
    after = apply(task("a", ("log", ["a"]), ("brief", 2)))
    assert after.channel_versions == {"log": 6, "brief": 6, "x": 2, "go": 5}
    assert after.updated_channels == {"log", "brief"}


def test_writing_an_equal_value_is_an_update():
    after = apply(task("a", ("go", 1)))
    assert (after.channel_versions["go"], after.updated_channels) == (6, {"go"})


def test_a_step_that_changes_nothing_makes_no_version():
    quiet = Checkpoint(channel_values={"go": 1}, channel_versions={"go": 5}, version=5)
    assert apply(task("a", (NO_WRITES, None)), to=quiet).version == 5


def test_a_node_has_seen_only_its_triggers_and_as_they_were_before_the_step():
    assert apply(task("a", ("go", 2))).versions_seen == {("a", "go"): 5}


def test_a_step_empties_the_one_step_values_that_it_did_not_write():
    assert GRAPH.read(apply(task("a"))) == {"log": ["old"], "x": 1, "go": 1}


def test_input_is_no_step_so_nothing_expires_or_finishes():
    after = apply(caller_task([("x", 2), ("later", 3)]))
    assert GRAPH.read(after) == {"log": ["old"], "x": 2, "go": 1, "brief": 1}
    assert after.versions_seen == {}


def test_finish_waits_until_no_updated_channel_has_a_subscriber():
    busy = apply(task("a", ("later", 3), ("go", 2)))
    assert "later" not in GRAPH.read(busy)
    quiet = apply(task("a", ("x", 2)), to=busy)
    assert GRAPH.read(quiet) == {"log": ["old"], "x": 2, "go": 2, "later": 3}
    assert "later" not in GRAPH.read(apply(task("b", triggers=("later",)), to=quiet))


def test_finish_waits_for_sends_unless_the_profile_departs():
    sender = task("a", ("later", 3), (TASKS, [Send("a", {})]))
    assert "later" not in GRAPH.read(apply(sender))
    assert GRAPH.read(apply(sender, defers_beside_sends=True))["later"] == 3


def test_the_next_update_clears_sends():
    sent = apply(task("a", (TASKS, [Send("a", {})])))
    assert sent.channel_values[TASKS] == [Send("a", {})]
    assert TASKS not in apply(task("a", path=(PUSH, 0), triggers=(TASKS,)), to=sent).channel_values


def test_a_write_to_an_unknown_channel_is_warned_about_and_dropped(caplog):
    after = apply(task("a", ("nowhere", 1), (NO_WRITES, None), ("x", 2)))
    assert after.channel_values == {"log": ["old"], "x": 2, "go": 1}
    assert [(each.levelname, each.message) for each in caplog.records] == [
        ("WARNING", "Dropped a write by a to the unknown channel nowhere")
    ]


def test_the_earlier_checkpoint_is_left_as_it_was():
    copy = deepcopy(BEFORE)
    apply(task("a", ("log", ["a"]), ("go", 2)))
    local_read(GRAPH, BEFORE, [("log", ["a"])], Profile())
    assert copy == BEFORE


def test_a_router_reads_the_step_state_with_its_own_writes_once():
    view = local_read(GRAPH, BEFORE, [("log", ["a"]), ("x", 2), ("branch:to:b", None)], Profile())
    assert view == {"log": ["old", "a"], "x": 2, "go": 1, "brief": 1}


def test_a_profile_can_have_a_router_forget_one_step_values():
    view = local_read(GRAPH, BEFORE, [], Profile(router_forgets_ephemeral=True))
    assert view == {"log": ["old"], "x": 1, "go": 1}

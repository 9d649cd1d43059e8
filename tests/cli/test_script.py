"""Exported scripts, and the defects in docs/defects/langgraph/ that they show."""

import ast
import json
import multiprocessing
import re
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import pytest

from pregelsim.cli.script import CannotExport, confirm, export_script
from pregelsim.conformance import replay
from pregelsim.simulator.targets.langgraph.build import build_graph
from pregelsim.spec.clauses import CLAUSES

DOCS = Path(__file__).parents[2] / "docs"
DEFECTS = DOCS / "defects/langgraph"
NAMES = sorted(path.stem for path in DEFECTS.glob("*.json"))
REPORT = re.compile(r"^After call \d+, .+:\n  expected: (.+)\n  observed: (.+)\n\Z", re.MULTILINE)

# A script ends its process, so each needs its own. Forks of one server import LangGraph only once.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["langgraph.graph", "langgraph.func", "pytest", "unittest.mock"])
# A change is a name in LangGraph, and the source of what replaces its `old` value.
CHANGE = """
import pkgutil, unittest.mock
for name, new in changes.items():
    enter(unittest.mock.patch(name, eval(new, {"old": pkgutil.resolve_name(name)})))
"""
LAUNCH = f"""
import operator, os, sys
for stream in (1, 2):
    os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
enter = operator.methodcaller("start")
{CHANGE}
try:
    exec(script, dict(__name__="__main__"))
except Exception:
    sys.excepthook(*sys.exc_info())
"""


@pytest.fixture
def exit_status(tmp_path):
    """Runs a script with no simulator. It has to end on its report, and the status has to agree with that."""

    def run(script, changes=None):
        output = tmp_path / "output"
        output.write_text("")
        given = {"script": script, "changes": changes or {}, "output": str(output)}
        process = FORKS.Process(target=exec, args=(LAUNCH, given))
        process.start()
        process.join()
        printed = output.read_text(encoding="utf-8")
        report = REPORT.search(printed)
        assert report, printed
        assert process.exitcode == int(report[1] != report[2]), printed
        return process.exitcode

    return run


def read_defect(name):
    """A later release may well have fixed it, so it is only held to the one that it names."""
    data = json.loads((DEFECTS / f"{name}.json").read_text())
    for package in ("langgraph", "langgraph-checkpoint"):
        if version(package) != data["versions"][package]:
            pytest.skip(f"found on {package} {data['versions'][package]}")
    return data


def replay_data(data, tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(data))
    return replay(tmp_path / "case.json")


def code_of(script):
    """All but the opening docstring, whose wording and versions may change with no harm."""
    return script.partition('\n"""\n')[2]


@pytest.mark.parametrize("name", NAMES)
def test_a_defect_replays_and_its_script_fails_on_plain_langgraph(name, exit_status):
    data = read_defect(name)
    replayed = replay(DEFECTS / f"{name}.json")
    violation = replayed.main_violation()
    assert (violation.clause, violation.symptom) == (data["clause"], data["symptom"])
    script = (DEFECTS / f"{name}.py").read_text(encoding="utf-8")
    again = f"write it again: pregelsim replay {name}.json --script {name}.py"
    assert code_of(export_script(replayed)) == code_of(script) != "", again
    assert exit_status(script) == 1


@pytest.mark.parametrize("name", NAMES)
def test_a_defect_is_listed_under_its_level_and_needs_only_langgraph(name):
    clause = CLAUSES[json.loads((DEFECTS / f"{name}.json").read_text())["clause"]]
    section = (DOCS / "defects.md").read_text(encoding="utf-8").partition(f"\n## {clause.level}")[2]
    rows = section.partition("\n## ")[0].splitlines()
    [row] = [row for row in rows if f"(defects/langgraph/{name}.py)" in row]
    assert f"(defects/langgraph/{name}.json)" in row and f"`{clause.id}`" in row
    imports = ast.walk(ast.parse((DEFECTS / f"{name}.py").read_text(encoding="utf-8")))
    modules = {
        getattr(each, "module", each.names[0].name).partition(".")[0]
        for each in imports
        if isinstance(each, ast.Import | ast.ImportFrom)
    }
    assert modules - sys.stdlib_module_names == {"langgraph"}


def test_the_list_names_no_other_defect():
    listed = re.findall(r"\(defects/langgraph/([\w-]+)\.py\)", (DOCS / "defects.md").read_text("utf-8"))
    assert sorted(listed) == NAMES == sorted(path.stem for path in DEFECTS.glob("*.py"))


FIXES = {
    "late-save-breaks-join": {"langgraph.channels.NamedBarrierValue.checkpoint": "lambda self: {*old(self)}"},
    "late-save-doubles-topic": {"langgraph.channels.Topic.checkpoint": "lambda self: [*old(self)]"},
    "unwritten-channel-triggers-node": {
        "langgraph.pregel._algo._triggers": "lambda all, now, seen, *rest: old(all, now, seen or {}, *rest)"
    },
    "failed-router-loses-route": {
        "langgraph.pregel._runner.PregelRunner.commit": "lambda self, task, error: "
        "(error and task.writes.clear(), old(self, task, error))"
    },
    "subgraph-hides-failed-save": {
        "langgraph.pregel._executor.AsyncBackgroundExecutor.__aexit__": "lambda self, *_: "
        "old(self, None, None, None)"
    },
}


@pytest.mark.parametrize("name", FIXES)
def test_a_script_passes_once_its_defect_is_fixed(name, exit_status):
    read_defect(name)
    assert exit_status((DEFECTS / f"{name}.py").read_text(encoding="utf-8"), FIXES[name]) == 0


def node(name, *does, writes="", **more):
    actions = [{"do": each} if isinstance(each, str) else each for each in does]
    return {"name": name, "does": actions, "writes": [{"key": key} for key in writes], **more}


def case(kind, entry, *nodes, calls=(), schedule=(), program=None, **scenario):
    graph = {"keys": [{"name": "x", "kind": kind}], "nodes": nodes, "entry": list(entry), **(program or {})}
    script = [{"op": op} for op in ("invoke", *calls)]
    return {
        "format": 1,
        "scenario": {"program": graph, "script": script, "finishes": False, **scenario},
        "schedule": [{"action": action, "gate": gate} for action, *gate in schedule],
    }


BOTH = (node("a", writes="x"), node("b", writes="x"))
CHAIN = (node("a", writes="x", edges=["b"]), node("b", edges=["c"]), node("c"))
CALL = {"do": "call", "functions": [{"name": "f"}, {"name": "g"}]}
CHILD = {"keys": [{"name": "x", "kind": "append"}], "nodes": BOTH, "entry": ["a", "b"]}
A_FIRST = ("release", 0, "a", "node", 0)
BACKWARDS = {"langgraph.channels.BinaryOperatorAggregate.update": "lambda self, new: old(self, new[::-1])"}
NO_REUSE = {"langgraph.pregel._loop.PregelLoop._reapply_writes_to_succeeded_nodes": "lambda *_: None"}


def silent(mapper):
    return {f"langgraph.pregel._loop.{mapper}": "lambda *_: ()"}


# A bug to put into LangGraph, the clause that it breaks, and a case that shows it.
PLANTED = {
    "reducer order": (BACKWARDS, "merge-order", case("append", "ab", *BOTH)),
    "hashed reducer order": (BACKWARDS, "merge-order", case("fold", "ab", *BOTH)),
    "order in a subgraph": (
        BACKWARDS,
        "merge-order",
        case("append", "s", node("s", {"do": "subgraph", "program": CHILD})),
    ),
    "conflict": (
        {"langgraph.channels.LastValue.update": "lambda self, new: old(self, new[-1:])"},
        "conflict-rejected",
        case("last", "ab", *BOTH),
    ),
    "topic": (
        {"langgraph.channels.Topic.update": "lambda self, new: bool(new) and old(self, new)"},
        "ephemeral-lasts-one-step",
        case("topic", "a", *CHAIN),
    ),
    "breakpoint": (
        {"langgraph.pregel._loop.should_interrupt": "lambda *_: []"},
        "breakpoint-pauses-once",
        case("last", "a", *CHAIN, program={"interrupt_before": ["b"]}),
    ),
    "retry": (
        {"langgraph.pregel._retry._should_retry_on": "lambda *_: False"},
        "retry-attempts",
        case("last", "a", node("a", retries=[{}]), schedule=[("fail", 0, "a", "node", 0)]),
    ),
    "functions": (
        NO_REUSE,
        "finished-not-rerun",
        case("last", "a", node("a", CALL, "ask"), calls=["answer"]),
    ),
    "result of a function": (
        {"langgraph.pregel._call.ChannelWriteEntry": "lambda channel: old(channel, 'lost')"},
        "call-gives-result",
        case("last", "a", node("a", CALL, "ask"), calls=["answer"]),
    ),
    "crash": (
        NO_REUSE,
        "finished-not-rerun",
        case("append", "ab", BOTH[0], node("b", "sleep"), schedule=[A_FIRST, ("crash", 0, "b", "node", 0)]),
    ),
    "failure and slow saves": (
        NO_REUSE,
        "finished-not-rerun",
        case("append", "ab", *BOTH, saver="slow", schedule=[A_FIRST, ("fail", 0, "b", "node", 0)]),
    ),
    "updates": (
        silent("map_output_updates"),
        "stream-updates",
        case("last", "a", *CHAIN, streams=["updates"]),
    ),
    "values": (silent("map_output_values"), "stream-values", case("last", "a", *CHAIN, streams=["values"])),
    "checkpoints": (
        silent("map_debug_checkpoint"),
        "stream-checkpoints",
        case("last", "a", *CHAIN, streams=["checkpoints"]),
    ),
    "tasks of a call that raises": (
        silent("map_debug_task_results"),
        "stream-tasks",
        case("last", "a", node("a", "fail"), streams=["tasks"]),
    ),
}


@pytest.mark.parametrize("engine", ["langgraph", "langgraph-sync"])
@pytest.mark.parametrize("name", PLANTED)
def test_a_script_fails_with_a_planted_bug_and_passes_without(name, engine, exit_status, tmp_path):
    changes, clause, data = PLANTED[name]
    if any("._" in target for target in changes):
        read_defect(NAMES[0])  # Private functions are those of that release.
    with ExitStack() as stack:
        exec(CHANGE, {"changes": changes, "enter": stack.enter_context})
        replayed = replay_data({**data, "engine": engine, "clause": clause, "symptom": ""}, tmp_path)
        assert replayed.main_violation().clause == clause
        script = export_script(replayed)
    assert (exit_status(script, changes), exit_status(script)) == (1, 0)


@pytest.mark.parametrize("engine", ["langgraph", "langgraph-sync"])
def test_a_function_with_its_entrypoints_name_is_not_taken_for_it(engine, tmp_path):
    main = node("a", {"do": "call", "functions": [{"name": "a"}]}, writes="x")
    data = case("last", "", main, program={"style": "entrypoint"}, streams=["updates"])
    replayed = replay_data({**data, "engine": engine, "clause": "stream-updates", "symptom": ""}, tmp_path)
    assert not replayed.violations
    assert [chunk.is_of_function for chunk in replayed.verdict.record.calls[0].chunks] == [True, False]


UPDATE = "langgraph.channels.BinaryOperatorAggregate.update"
OVERWRITES = case("append", "a", {"name": "a", "writes": [{"key": "x", "form": "overwrite"}]})
ASKS_INSIDE = {**CHILD, "nodes": [node("a", "ask")], "entry": ["a"]}
FORK_INSIDE = [{"op": "invoke"}, {"op": "fork", "within": ["s"]}]
STREAMS = case("last", "a", *CHAIN, streams=["updates"])


def deaf_to(form):
    return {
        "langgraph.pregel.Pregel._defaults": "lambda *given, stream_mode, **more: "
        f"old(*given, **more, stream_mode='custom' if type(stream_mode) is {form} else stream_mode)"
    }


# A bug that only its spelling brings out, the clause that it breaks, and a case that shows it.
MISHEARD = {
    "bare-mode": (deaf_to("str"), "stream-updates", STREAMS),
    "mode-tuple": (deaf_to("tuple"), "stream-updates", STREAMS),
    "bound-config": (
        {"langgraph.pregel.Pregel.with_config": "lambda self, new: old(self, {**new, 'recursion_limit': 1})"},
        "recursion-limit",
        case("last", "a", *CHAIN),
    ),
    "not-required": (
        {"langgraph.channels.binop._strip_extras": "lambda hint: hint"},
        "writes-visible-next-step",
        OVERWRITES,
    ),
    "json-overwrite": (
        {UPDATE: "lambda self, new: old(self, [each for each in new if type(each) is not dict])"},
        "writes-visible-next-step",
        OVERWRITES,
    ),
    "keyword-arguments": (
        {"langgraph.func._TaskFunction.__call__": "lambda self, *given, **_: old(self, *given)"},
        "no-spurious-error",
        case("last", "a", node("a", CALL)),
    ),
    "sourceless": (
        {
            "langgraph.pregel._utils.get_function_nonlocals": "lambda f: "
            "[] if getattr(f, '__code__', old.__code__).co_filename == '<stdin>' else old(f)"
        },
        "stored-matches-live",
        case("last", "s", node("s", {"do": "subgraph", "program": ASKS_INSIDE}), script=FORK_INSIDE),
    ),
    "migration": (
        {
            "langgraph.pregel._checkpoint._delta_channels_to_replay": "lambda specs, saved: "
            "[key for key in old(specs, saved) if 'Delta' in type(specs[key]).__name__]"
        },
        "agrees-with-reference",
        case("delta", "a", BOTH[0], calls=["invoke"]),
    ),
}


@pytest.mark.parametrize("engine", ["langgraph", "langgraph-sync"])
@pytest.mark.parametrize("spelling", MISHEARD)
def test_a_spelling_brings_out_a_bug_that_the_plain_form_hides(spelling, engine, exit_status, tmp_path):
    changes, clause, data = MISHEARD[spelling]
    read_defect(NAMES[0])  # Private functions are those of that release.
    plain = {**data, "engine": engine, "clause": clause, "symptom": ""}
    spelt = {**plain, "scenario": {**data["scenario"], "spellings": [spelling]}}
    assert not replay_data(spelt, tmp_path).violations
    with ExitStack() as stack:
        exec(CHANGE, {"changes": changes, "enter": stack.enter_context})
        # Some of these bugs are in how a graph is built.
        build_graph.cache_clear()
        stack.callback(build_graph.cache_clear)
        assert not replay_data(plain, tmp_path).violations
        replayed = replay_data(spelt, tmp_path)
        assert replayed.main_violation().clause == clause
        script = export_script(replayed)
    assert (exit_status(script, changes), exit_status(script)) == (1, 0)


def test_a_script_shows_the_engines_error_that_a_handler_took_and_not_what_followed(exit_status, tmp_path):
    read_defect("parent-command-breaks-async-router")
    child = {"keys": [{"name": "x"}], "nodes": [node("b", to_parent=True)], "entry": ["b"]}
    parent = node("c", {"do": "subgraph", "program": child}, edges=["a"], router={}, handler={})
    data = {**case("last", "c", node("a"), parent), "engine": "langgraph"}
    script = export_script(replay_data({**data, "clause": "no-spurious-error", "symptom": ""}, tmp_path))
    no_type_error = {
        "langgraph._internal._runnable.RunnableCallable.invoke": "lambda self, given, *rest, **more: "
        "old(self, given, *rest, **more) if self.func else given"
    }
    assert (exit_status(script), exit_status(script, no_type_error)) == (1, 0)


ODD_NAMES = ['"""\nraise SystemExit(7)\n"""', "'); x = ('\\", "{{ 1 }} {0} # é\r\u2028\x1b[2J", "class"]


@pytest.mark.parametrize("odd", ODD_NAMES)
@pytest.mark.parametrize("name", ["bare-answer-is-used-again", "subgraph-hides-failed-save"])
def test_names_stay_text(name, odd, exit_status, tmp_path):
    data = read_defect(name)
    text = json.dumps(data)
    program = data["scenario"]["program"]
    for plain, new in ((program["nodes"][0]["name"], odd), (program["keys"][0]["name"], f"{odd} key")):
        text = text.replace(json.dumps(plain), json.dumps(new))
    script = export_script(replay_data(json.loads(text), tmp_path))
    constants = [each.value for each in ast.walk(ast.parse(script)) if isinstance(each, ast.Constant)]
    assert odd in constants and f"{odd} key" in constants
    assert script.replace("\n", "").isprintable()
    assert exit_status(script) == 1


def test_the_command_writes_a_script(pregelsim, tmp_path):
    read_defect("failed-router-loses-route")
    result = pregelsim("replay", DEFECTS / "failed-router-loses-route.json", "--script", "bug.py")
    assert (result.returncode, result.stderr) == (1, "")
    written = (tmp_path / "bug.py").read_text(encoding="utf-8")
    assert code_of(written) == code_of((DEFECTS / "failed-router-loses-route.py").read_text())


def test_the_command_says_why_there_is_no_script(pregelsim, tmp_path):
    (tmp_path / "bug.py").write_text("kept")
    result = pregelsim("replay", 0, "--script", "bug.py")
    assert "no script was written" in result.stderr and "this run was on reference" in result.stderr
    assert (tmp_path / "bug.py").read_text() == "kept"


def test_a_clean_run_has_no_script(tmp_path):
    data = {**case("last", "a", *CHAIN), "engine": "langgraph", "clause": "termination", "symptom": "hung"}
    with pytest.raises(CannotExport, match="breaks no clause"):
        export_script(replay_data(data, tmp_path))


@pytest.mark.parametrize(
    ("script", "reason"),
    [("print('  observed: 1')", "did as expected"), ("raise KeyError('x')", "went another way: KeyError")],
)
def test_a_script_that_does_not_show_its_bug_is_refused(script, reason):
    with pytest.raises(CannotExport, match=reason):
        confirm(script)

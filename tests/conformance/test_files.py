import json
import os
import re
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pregelsim.conformance import BadInput, fuzz, replay
from pregelsim.conformance.files import (
    FORMAT,
    Baseline,
    Reproduction,
    prepare_folder,
    read_baseline,
    read_graph,
    read_reproduction,
    write_atomically,
    write_file,
)
from pregelsim.conformance.files.codec import from_data, to_text
from pregelsim.conformance.files.storage import MAX_FILE_BYTES
from pregelsim.conformance.seeds import Search, run_seed
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec import program, scenario, schedule
from pregelsim.spec.validation import limits

ROOT = Path(__file__).parents[2]
SAMPLES = Path(__file__).parent / "samples"
MANUAL = (ROOT / "docs/files.md").read_text(encoding="utf-8")
EXAMPLES = sorted((ROOT / "examples/graphs").glob("*.json"))
# Format 1 as released. These are never regenerated: every later pregelsim has to replay them.
REPRODUCTIONS = sorted(path for path in SAMPLES.glob("*.json") if path.name != "baseline.json")
ROUTER = (SAMPLES / "failed-router.json").read_text(encoding="utf-8")
GRAPH = {"keys": [{"name": "x"}], "entry": ["a"], "nodes": [{"name": "a"}]}
SEEDED = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "file.json"

    def save(content):
        text = json.dumps(content) if isinstance(content, dict | list) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


def refusal(read, path):
    with pytest.raises(BadInput) as caught:
        read(path)
    assert str(caught.value).startswith(str(path))
    return str(caught.value).removeprefix(str(path))


@pytest.mark.parametrize("path", REPRODUCTIONS, ids=lambda path: path.stem)
def test_a_sample_replays_on_its_engine_and_passes_on_the_reference(path):
    filed, result = read_reproduction(path), replay(path)
    if all(version(name) == release for name, release in filed.versions.items() if name != "pregelsim"):
        assert result.main_violation().clause == filed.clause
        assert result.unmatched == 0
    fixed = replay(path, engine="reference")
    assert (fixed.violations, fixed.unmatched) == ([], 0)


def test_the_sample_baseline_excuses_its_finding_and_is_left_alone(tmp_path):
    baseline = Path(shutil.copy(SAMPLES / "baseline.json", tmp_path))
    report = fuzz("mutant:merge-in-finish-order", seed=0, runs=1, jobs=1, baseline=baseline)
    assert [each.clause for each in report.findings if each.accepted] == ["merge-order"]
    assert report.fixed == []
    assert baseline.read_bytes() == (SAMPLES / "baseline.json").read_bytes()


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_graph_runs_clean_and_reaches_every_node(path):
    assert path.name in MANUAL
    search = Search("reference", read_graph(path))
    verdicts = [run_seed(ReferenceTarget(), search, seed) for seed in range(30)]
    assert [each.violations for each in verdicts] == [[]] * 30
    ran = {task.node.name for each in verdicts for step in each.record.steps for task in step.tasks.values()}
    assert ran == {node.name for each in program.programs_in(search.program) for node in each.nodes}


def test_the_manuals_examples_run(saved, pregelsim, tmp_path):
    graph, reproduction = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    assert fuzz(graph=saved(graph), seed=0, runs=10, jobs=1).findings == []
    result = replay(saved(reproduction), engine="mutant:failed-router-counts-as-done")
    assert result.main_violation().clause == "unfinished-reruns"
    shutil.copytree(ROOT / "examples/graphs", tmp_path / "examples/graphs")
    (command,) = re.findall(r"```sh\npregelsim (.*)\n", MANUAL)
    assert pregelsim(*command.split(), "--jobs", 1).returncode == 0
    (tmp_path / "graph.json").write_text(graph.replace('"edges"', '"edge"'))
    refused = pregelsim("fuzz", "--graph", "graph.json")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert f"```text\n{refused.stderr}```" in MANUAL


def test_the_manual_gives_every_field_with_its_default():
    """Files leave defaults out, so to change one is to change what released files mean."""
    found = [each for module in (program, scenario) for each in vars(module).values()]
    for cls in {*filter(attrs.has, filter(callable, found)), schedule.Move, Reproduction, Baseline}:
        section = MANUAL.partition(f"# {cls.__name__}\n")[2].partition("\n#")[0]
        rows = dict(
            re.findall(r"^\| `(\w+)` \| (required|`[^`]*`) \|", section, re.MULTILINE)[
                : len(attrs.fields(cls))
            ]
        )
        for field in attrs.fields(attrs.resolve_types(cls)):
            assert field.name in rows, f"docs/files.md lacks {cls.__name__}.{field.name}"
            default = field.default.factory() if isinstance(field.default, attrs.Factory) else field.default
            told = rows[field.name].strip("`")
            stated = attrs.NOTHING if told == "required" else from_data(json.loads(told), field.type, "")
            assert stated == default, (cls, field.name)


def test_the_manual_gives_the_limits():
    held = [value for name, value in vars(limits).items() if name.startswith("MAX_")]
    stated = re.findall(r"\| ([\d,]+)(?: MiB)? \|$", MANUAL.partition("## Limits")[2], re.MULTILINE)
    assert sorted(int(each.replace(",", "")) for each in stated) == sorted([*held, MAX_FILE_BYTES >> 20])


def test_whatever_is_generated_comes_back_from_a_file(saved):
    for seed in range(150):
        case = replay(seed).case
        written = attrs.evolve(
            read_reproduction(SAMPLES / "failed-router.json"), scenario=case.scenario, schedule=case.schedule
        )
        assert read_reproduction(saved(to_text(written))) == written, seed


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, indent="\t").encode("ascii"),
    ],
    ids=["bom", "crlf", "utf-16", "reformatted"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encode):
    text = ROUTER.replace("classify", "分类 é😀")
    plain, odd = tmp_path / "plain.json", tmp_path / "résumé 节点.json"
    plain.write_bytes(text.encode())
    odd.write_bytes(encode(text))
    assert read_reproduction(odd) == read_reproduction(plain)
    write_file(odd, read_reproduction(odd))
    assert '"entry": ["分类 é😀"]' in odd.read_text(encoding="utf-8")


def test_a_file_cut_off_anywhere_is_refused_with_its_place(saved):
    for length in range(len(ROUTER.rstrip())):
        cut = ROUTER[:length]
        place = re.fullmatch(r", line (\d+), column \d+: (.*)", refusal(read_reproduction, saved(cut)))
        assert int(place[1]) == cut.count("\n") + 1
        assert place[2] == "the file ends too early"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2, "novelty": 0', ", at $.format: format 2 is newer than this pregelsim"),
        ('"format": 1', '"format": "1"', ", at $.format: expected 1"),
        ('"format": 1', '"format": true', ", at $.format: expected 1"),
        ('"format": 1,', "", ", at $.format: required field missing"),
        ('"format": 1,', '"format": 1', ", line 3, column 3: not valid JSON (Expecting ',' delimiter)"),
        ('"format": 1,', '"format": 1, "format": 1,', ": the field 'format' is given twice"),
        ('"scenario"', '"senario"', ", at $: unknown field 'senario'; did you mean 'scenario'?"),
        ('"name": "reply"', '"nam": "reply"', "program.nodes[1]: unknown field 'nam'; did you mean 'name'?"),
        ('"routes"', '"if"', "nodes[0].router: unknown field 'if'; it may have routes, fails_one_in"),
        ('"append"', '"apend"', "not \"apend\"; did you mean 'append'?"),
        ('["reply"]', '"reply"', 'router.routes[0].to: expected a list, not "reply"'),
        ('["reply"]', '["replay"]', "node 'classify': there is no node 'replay'; did you mean 'reply'?"),
        ('["reply"]', '["\\ud800"]', "routes[0].to[0]: a string holds half of a surrogate pair"),
        ("unfinished-reruns", "unfinished-rerun", "did you mean 'unfinished-reruns'?"),
        ("unfinished-reruns", "5.3", ": there is no clause '5.3'"),
        (
            '"router", 0]',
            '"router"]',
            "$.schedule[0].gate: a gate is a list of its op, task, kind and number",
        ),
        ('"router", 0]', '"router", 0.5]', "$.schedule[0].gate: expected a whole number, not 0.5"),
        ('"fail"', '"reject"', ": schedule[0]: 'reject' cannot strike a 'router' gate"),
        ('"program"', '"script": [{}], "program"', "$.scenario.script[0]: the field 'op' is missing"),
    ],
)
def test_a_slip_of_the_hand_is_named_with_its_place(saved, old, new, message):
    assert ROUTER.count(old) == 1
    assert message in refusal(read_reproduction, saved(ROUTER.replace(old, new)))


def test_a_baseline_names_the_entry_at_fault(saved):
    entries = [json.loads(ROUTER), json.loads(ROUTER.replace('["reply"]', '["z"]'))]
    assert refusal(read_baseline, saved({"format": FORMAT, "accepted": entries})).startswith(
        ", accepted[1]: "
    )


def test_a_file_of_another_kind_is_called_what_it_is(saved, tmp_path):
    assert "this is a reproduction file, and a graph file is needed" in refusal(read_graph, saved(ROUTER))
    assert "this is a graph file" in refusal(read_baseline, saved(GRAPH))
    assert "this is a baseline file" in refusal(read_reproduction, SAMPLES / "baseline.json")
    assert "this is not a graph file" in refusal(read_graph, saved([GRAPH]))
    assert refusal(read_graph, saved('{"nodes": "é"}'.encode("latin-1"))).startswith(", byte 11: not UTF-8")
    assert refusal(read_graph, tmp_path / "absent.json") == ": No such file or directory"
    assert refusal(read_graph, tmp_path) == ": Is a directory"


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert refusal(read_graph, path) == ": it is larger than 32 MiB"


@pytest.mark.parametrize("depth", [17, 100, 180, 100_000])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ('{"do": "call", "functions": [{"name": "f", "does": [', "]}]}"),
        (
            '{"do": "subgraph", "program": {"keys": [{"name": "x"}], "entry": ["a"], '
            '"nodes": [{"name": "a", "does": [',
            "]}]}}",
        ),
    ],
    ids=["calls", "subgraphs"],
)
def test_nesting_is_limited(saved, opening, closing, depth):
    def nested(count):
        return saved(
            json.dumps(GRAPH).replace('"a"}', f'"a", "does": [{opening * count}{closing * count}]}}')
        )

    message = refusal(read_graph, nested(depth))
    assert "nest" in message
    assert len(message) < 80
    assert fuzz(graph=nested(limits.MAX_NESTING), seed=0, runs=1, jobs=1).findings == []


def places_in(data):
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(item, dict | list):
            yield from places_in(item)


WORDS = st.sampled_from(sorted(set(re.findall(r"`(\w+)`", MANUAL)) | {"classify", "reply", "log", ""}))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=4,
)


@SEEDED
@given(st.sampled_from([*REPRODUCTIONS, *EXAMPLES]), st.integers(0, 999), st.none() | WORDS, JSON)
def test_any_edit_is_refused_or_runs_clean(saved, path, place, field, value):
    data = json.loads(path.read_bytes())
    places = list(places_in(data))
    holder, key = places[place % len(places)]
    holder[field if field and isinstance(holder, dict) else key] = value
    edited = saved(data)
    try:
        if path in EXAMPLES:
            assert fuzz(graph=edited, seed=0, runs=2, jobs=1).findings == []
        else:
            assert replay(edited, engine="reference").violations == []
    except BadInput as error:
        assert str(error).startswith(str(edited))


@SEEDED
@given(st.integers(0, len(ROUTER)), st.integers(0, 3), st.binary(max_size=3))
def test_damaged_bytes_are_refused_or_read_faithfully(saved, start, length, junk):
    damaged = ROUTER[:start].encode() + junk + ROUTER[start + length :].encode()
    try:
        read = read_reproduction(saved(damaged))
    except BadInput as error:
        assert "file.json" in str(error)
    else:
        assert json.loads(to_text(read)) == json.loads(damaged)


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, error):
    def fail(_):
        raise error

    write_atomically(path := tmp_path / "baseline.json", "old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(BadInput if isinstance(error, OSError) else KeyboardInterrupt):
        write_atomically(path, "new")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_a_reader_never_sees_part_of_a_write(tmp_path):
    path, texts = tmp_path / "shared.json", [letter * 200_000 for letter in "abcd"]

    def write_and_read(text):
        write_atomically(path, text)
        return path.read_text()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, texts * 5)) <= set(texts)
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_keeps_links_modes_and_pipes(tmp_path):
    real, link, pipe = tmp_path / ("n" * 250), tmp_path / "link", tmp_path / "pipe"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, "new")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o600)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_atomically(pipe, "through")
        assert (reader.read(), pipe.is_fifo()) == ("through", True)


def test_a_place_that_cannot_be_written_is_refused(tmp_path):
    (blocker := tmp_path / "file").touch()
    for attempt in (
        lambda: prepare_folder(blocker / "out"),
        lambda: write_atomically(blocker / "page.html", ""),
        lambda: write_atomically(tmp_path, ""),
    ):
        with pytest.raises(BadInput, match="cannot write"):
            attempt()
    prepare_folder(tmp_path / "later/out")
    assert list(tmp_path.iterdir()) == [blocker]


def test_two_runs_share_a_folder(pregelsim, tmp_path):
    def run(mutant):
        options = ("--seed", 0, "--runs", 20, "--jobs", 1, "--out", "out", "--json")
        return json.loads(pregelsim("fuzz", "--engine", f"mutant:{mutant}", *options).stdout)

    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(run, ["merge-in-finish-order", "reducer-takes-last-write"]))
    filed = {tmp_path / each["file"]: report["engine"] for report in reports for each in report["findings"]}
    assert len(set(filed.values())) == 2
    on_disk = {path: read_reproduction(path).engine for path in (tmp_path / "out").iterdir()}
    assert filed.items() <= on_disk.items()

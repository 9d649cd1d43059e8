import json
import os
import sys

import pytest

from pregelsim.conformance import BadInput
from pregelsim.conformance.loading import load_object
from pregelsim.conformance.project import DUMMY_KEY, dummy_keys, entered, environment, find_project


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = set(sys.modules)

    def write(manifest, files=()):
        for name, text in {"langgraph.json": json.dumps(manifest), **dict(files)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())

    yield write
    for name in set(sys.modules) - known:
        if name.startswith("shop"):
            del sys.modules[name]


def load(target):
    found = find_project(target)
    with entered(found):
        return load_object(found.target)


@pytest.mark.parametrize(
    ("dependency", "package"), [(".", "src/shop"), (".", "shop"), ("./shop", "shop"), ("./lib", "lib/shop")]
)
def test_a_graph_is_imported_as_part_of_its_package(dependency, package, lay_out):
    lay_out(
        {"dependencies": ["langchain", dependency], "graphs": {"a": f"./{package}/graph.py:graph"}},
        {
            f"{package}/__init__.py": "",
            f"{package}/names.py": "NAME = 'found'",
            f"{package}/graph.py": "from . import names\nfrom shop.names import NAME\ngraph = NAME, __name__",
        },
    )
    assert load("a") == ("found", "shop.graph")


def test_the_ways_to_name_a_graph(lay_out, tmp_path, monkeypatch):
    lay_out({"graphs": {"a": {"path": "shop.py:graph"}}}, {"shop.py": "graph = 1"})
    assert [load(each) for each in ("a", ".", "langgraph.json", "langgraph.json:a")] == [1] * 4
    assert find_project("shop.py:graph") is find_project("shop:graph") is None
    monkeypatch.chdir(tmp_path.parent)
    assert load(f"{tmp_path.name}:a") == load(f"{tmp_path}/langgraph.json:a") == 1


@pytest.mark.parametrize("env", [".env", {"SHOP": "café 1"}])
def test_the_environment_is_set_and_taken_back(env, lay_out):
    files = {".env": "\ufeffSHOP='café 1' # note\r\n", "shop.py": "import os\ngraph = os.environ['SHOP']"}
    lay_out({"graphs": {"a": "./shop.py:graph"}, "env": env}, files)
    before = dict(os.environ), list(sys.path)
    assert load("a") == "café 1"
    assert (dict(os.environ), sys.path) == before


GRAPHS = {"a": "shop:graph"}


@pytest.mark.parametrize(
    ("manifest", "target", "message"),
    [
        ([], "a", "expected a JSON object"),
        ({}, "a", r"at \$.graphs: expected an object"),
        ({"graphs": GRAPHS}, "b", "no graph 'b'; it has 'a'"),
        ({"graphs": GRAPHS | {"b": "x:y"}}, ".", "add a graph's name"),
        ({"graphs": GRAPHS}, "other.json:a", "other.json: there is no such file"),
        ({"graphs": GRAPHS}, "shop.py", "not of the form"),
        ({"graphs": {"a": 1}}, "a", r"at \$.graphs.a: expected a string"),
        ({"graphs": {"a": "./gone.py:graph"}}, "a", "there is no file ./gone.py"),
        ({"graphs": {"a": "./agent.ts:graph"}}, "a", "only Python graphs"),
        ({"graphs": GRAPHS, "dependencies": "."}, "a", "expected a list of strings"),
        ({"graphs": GRAPHS, "dependencies": ["./gone"]}, "a", "there is no folder ./gone"),
        ({"graphs": GRAPHS, "env": 1}, "a", r"at \$.env: expected"),
        ({"graphs": GRAPHS, "env": {"A=B": "c"}}, "a", "cannot be set"),
    ],
)
def test_a_bad_manifest_is_told_with_place_and_cause(manifest, target, message, lay_out):
    lay_out(manifest)
    with pytest.raises(BadInput, match=message):
        find_project(target)


def test_dummy_keys_replace_real_ones_and_follow_the_recording(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    with environment(dummy_keys(None, replace=True)):
        assert os.environ["OPENAI_API_KEY"] == os.environ["ANTHROPIC_API_KEY"] == DUMMY_KEY
    with environment(dummy_keys(["SHOP_TOKEN"], replace=True)):
        assert os.environ["SHOP_TOKEN"] == DUMMY_KEY and "OPENAI_API_KEY" not in os.environ
    with environment(dummy_keys(None, replace=False)):
        assert os.environ["OPENAI_API_KEY"] == "real"
    assert os.environ["OPENAI_API_KEY"] == "real" and "SHOP_TOKEN" not in os.environ


def test_a_langgraph_below_1_is_exit_2(pregelsim, tmp_path):
    (tmp_path / "langgraph-0.6.11.dist-info").mkdir()
    (tmp_path / "langgraph-0.6.11.dist-info/METADATA").write_text("Name: langgraph\nVersion: 0.6.11\n")
    result = pregelsim("explore", "agent", PYTHONPATH=str(tmp_path))
    assert result.returncode == 2 and "LangGraph 1.0 or later, and 0.6.11 is installed" in result.stderr

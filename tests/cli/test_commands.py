import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pregelsim.cli.main import main
from pregelsim.conformance import HarnessError, seeds
from pregelsim.spec.clauses import CLAUSES

ROOT = Path(__file__).parents[2]
LEAKY = "mutant:writes-leak-to-siblings"


@pytest.fixture
def command(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["pregelsim", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run


def test_fuzz_and_replay_print_one_json_object(command):
    status, out, _ = command(f"fuzz --engine {LEAKY} --seed 0 --runs 30 --json")
    report = json.loads(out)
    finding = report["findings"][0]
    assert (status, report["engine"], report["runs"]) == (1, LEAKY, 30)
    assert report.keys() >= {"tasks", "seconds", "digest"}
    assert (finding["level"], finding["blame"]) == ("MUST", "engine") and finding["nodes"] <= 4

    status, out, _ = command(f"replay {finding['file']} {finding['seed']} --engine {LEAKY} --json")
    assert status == 1
    assert [finding["clause"] in each["violations"] for each in json.loads(out)["results"]] == [True, True]


def test_every_command_that_fuzz_prints_does_what_it_says(command):
    graph = ROOT / "examples/graphs/map_reduce.json"
    _, out, _ = command(f"fuzz --engine mutant:reducer-takes-last-write --graph {graph} --time 0.1 --jobs 1")
    *replays, again = re.findall(r"pregelsim (.*)", out)
    assert replays and all(command(line)[0] == 1 for line in replays)
    assert re.search(r"Digest \w+", out)[0] in command(again)[1]


def test_a_should_finding_is_reported_and_does_not_fail(command):
    status, out, _ = command(
        "fuzz --engine mutant:router-forgets-ephemeral --no-reference --seed 0 --runs 100"
    )
    assert (status, "SHOULD router-sees-ephemeral" in out) == (0, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("fuzz --engine langraph", "did you mean 'langgraph'"),
        ("fuzz --engine nowhere:thing", "nowhere"),
        ("fuzz --runs -5", "must be positive"),
        ("fuzz --time nan", "must be positive"),
        ("fuzz --shard 3", "I/N"),
        ("fuzz --graph absent.json", "absent.json"),
        ("fuzz --baseline absent.json", "absent.json"),
        ("fuzz --runs 100000000 --out /dev/null/findings", "/dev/null/findings"),
        ("replay absent.json", "absent.json"),
        ("replay 1 2 --html page.html", "one seed or file"),
        ("replay 1 --check mine:check", "only to a finding of `explore`"),
        ("spec step-isolaton", "did you mean 'step-isolation'"),
    ],
)
def test_bad_input_gets_status_2_and_one_message(command, line, said):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err


@pytest.mark.parametrize("source", ["raise SystemExit(0)", "def engine(): raise SystemExit(0)"])
def test_a_target_that_exits_is_no_pass(command, tmp_path, source):
    (tmp_path / "quits.py").write_text(source)
    status, _, err = command("fuzz --engine quits.py:engine")
    assert (status, "SystemExit" in err) == (2, True)


@pytest.mark.parametrize("line", ["fuzz --runs 2 --engine", "replay 1 --engine", "certify --runs 0 --jobs 1"])
def test_what_a_target_prints_stays_out_of_the_json(pregelsim, tmp_path, line):
    (tmp_path / "noisy.py").write_text(
        "import atexit\n"
        "from pregelsim.simulator.targets.reference import ReferenceTarget\n"
        "print('hello')\n"
        "atexit.register(print, 'goodbye')\n"
    )
    done = pregelsim(*line.split(), "noisy.py:ReferenceTarget", "--json")
    assert json.loads(done.stdout)
    assert done.stderr.split() == ["hello", "goodbye"]


@pytest.mark.parametrize("line", ["spec", "spec --markdown", "fuzz --runs 2 --json"])
def test_a_reader_that_has_left_changes_no_status(line, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = [sys.executable, "-m", "pregelsim.cli", *line.split()]
    done = subprocess.run(words, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failure_of_the_harness_names_its_seed(command, monkeypatch, jobs):
    def fails_on_seed_8(target, search, seed, run_seed=seeds.run_seed):
        if seed == 8:
            raise HarnessError("the adapter quit")
        return run_seed(target, search, seed)

    monkeypatch.setattr(seeds, "run_seed", fails_on_seed_8)
    assert command(f"fuzz --seed 7 --runs 3 --jobs {jobs}") == (
        3,
        "",
        "pregelsim: the adapter quit (on seed 8)\n",
    )


def test_findings_of_explore_are_replayed_apart(command, tmp_path):
    (tmp_path / "mine.json").write_text('{"explored": "app.py:graph"}')
    status, _, err = command("replay 1 mine.json")
    assert (status, "replay them apart" in err) == (2, True)


def test_help_imports_no_command():
    line = [sys.executable, "-X", "importtime", "-m", "pregelsim.cli", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "explore" in done.stdout and "pregelsim.cli.main" in done.stderr
    assert not re.search(r"pregelsim\.(engine|simulator|conformance)", done.stderr)


def test_the_spec_page_is_made_from_the_clauses(command):
    page = command("spec --markdown")[1]
    assert page == (ROOT / "docs/spec.md").read_text(encoding="utf-8")
    assert all(clause in page for clause in CLAUSES)
    assert command("spec 1.1")[1] == command("spec step-isolation")[1] != ""
    assert command("spec graph-order")[1].startswith("graph-order MUST")


def test_a_narrow_pipe_gets_escapes_instead_of_an_error(pregelsim):
    done = pregelsim("replay", ROOT / "tests/conformance/samples/finish-order.json", PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize("arguments", [["--help"], ["fuzz", "--runs", "20"]])
def test_the_reference_needs_neither_langgraph_nor_hypothesis(arguments, tmp_path):
    line = [sys.executable, "-X", "importtime", "-m", "pregelsim.cli", *arguments]
    imports = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    packages = set(re.findall(r"\| +(\w+)", imports))
    assert "pregelsim" in packages
    assert packages.isdisjoint({"langgraph", "langchain_core", "hypothesis", "pytest"})

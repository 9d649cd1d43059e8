import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from pregelsim.conformance import certify
from pregelsim.conformance.certification.tiers import TIERS
from pregelsim.spec.clauses import CLAUSES

ROOT = Path(__file__).parents[3]
COUNTED = """
from pathlib import Path
from pregelsim.conformance.mutants import mutant_target

def engine():
    with Path("opened").open("a") as file:
        file.write("once")
    return mutant_target(["last-write-wins", "sends-merge-first", "router-forgets-ephemeral"])
"""


def run_pytest(folder, source, *options):
    (folder / "test_conformance.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "--junitxml=junit.xml", "--disable-plugin-autoload", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    return done, {case.get("name").partition("[")[2][:-1]: case for case in cases}


def having(cases, tag):
    return {clause for clause, case in cases.items() if case.find(tag) is not None}


def test_one_test_for_each_clause_from_one_run_under_xdist(tmp_path):
    (tmp_path / "counted.py").write_text(COUNTED)
    source = (
        "from pregelsim.conformance import clause_tests\n"
        "test_clause = clause_tests('counted.py:engine', runs=0)\n"
    )
    done, cases = run_pytest(tmp_path, source, "-p", "xdist.plugin", "-n", "2")
    assert (done.returncode, set(cases)) == (1, set(CLAUSES))
    assert having(cases, "failure") == {"conflict-rejected", "merge-order"}
    assert having(cases, "skipped") == {"router-sees-ephemeral"}
    assert "pregelsim replay findings/merge-order-" in cases["merge-order"].find("failure").text
    assert (tmp_path / "opened").read_text() == "once"


def test_known_failures_and_errors(tmp_path):
    certify("mutant:last-write-wins", runs=0, baseline=tmp_path / "known.json", accept=True)
    source = (
        "from pregelsim.conformance import clause_tests\n"
        "test_known = clause_tests('mutant:last-write-wins', runs=0, baseline='known.json',"
        " tiers=['exact'])\n"
        "test_missing = clause_tests('nowhere.py:engine', tiers=['pending-writes'])\n"
    )
    done, cases = run_pytest(tmp_path, source)
    assert having(cases, "skipped") == {"conflict-rejected"}
    assert having(cases, "failure") == set(TIERS["pending-writes"].clauses)
    assert "cannot import nowhere.py" in done.stdout


def test_the_example_in_the_manual(tmp_path):
    manual = (ROOT / "docs" / "certifying.md").read_text(encoding="utf-8")
    [source] = [
        block for block in re.findall(r"```python\n(.*?)```", manual, re.S) if "clause_tests" in block
    ]
    for file in (ROOT / "examples" / "toy_engine").glob("*.py"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    done, cases = run_pytest(tmp_path, source.replace("tiers=", "runs=30, tiers="))
    assert (done.returncode, set(cases), having(cases, "skipped")) == (0, set(TIERS["core"].clauses), set())

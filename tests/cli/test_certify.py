import json
import shlex
from pathlib import Path

from typer.testing import CliRunner

from pregelsim.cli.certificate import print_certificate, render_certificate
from pregelsim.cli.main import make_app
from pregelsim.cli.terminal import make_console
from pregelsim.conformance import certify
from pregelsim.conformance.cases import CASES
from pregelsim.spec.clauses import CLAUSES

ROOT = Path(__file__).parents[2]
ENGINES = ROOT / "tests" / "conformance" / "certification" / "engines.py"
MUTANT = "mutant:last-write-wins"


def test_json_and_page_tell_how_to_get_the_same_again(pregelsim, tmp_path):
    done = pregelsim("certify", MUTANT, "--runs", 20, "--seed", 3, "--json", "--html", "page.html")
    report = json.loads(done.stdout)
    assert (done.returncode, report["engine"], report["runs"]) == (1, MUTANT, 20)
    assert list(report["clauses"]) == list(CLAUSES)
    assert (report["clauses"]["conflict-rejected"], report["clauses"]["termination"]) == ("fail", "pass")
    assert report["exercised"]["conflict-rejected"]["broken"] >= 1
    [finding] = [each for each in report["findings"] if each["clause"] == "conflict-rejected"]
    assert (finding["level"], finding["nodes"], finding["blame"]) == ("MUST", 2, "engine")
    assert (tmp_path / finding["file"]).exists()
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(fact in page for fact in (report["digest"], report["spec"], report["command"], *CLAUSES))
    again = pregelsim(*shlex.split(report["command"])[1:])
    assert report["digest"] in again.stdout
    assert f"pregelsim replay {finding['file']}" in again.stdout
    assert "Failed: " in again.stdout.splitlines()[-1]


def test_a_baseline_reports_unexpected_passes(pregelsim, tmp_path):
    baseline = tmp_path / "known.json"
    assert pregelsim("certify", MUTANT, "--runs", 0, "--baseline", baseline, "--accept").returncode == 0
    baseline.write_text(baseline.read_text().replace(MUTANT, "reference"))
    done = pregelsim("certify", "reference", "--runs", 0, "--baseline", baseline)
    assert done.returncode == 0
    assert "Unexpected pass: conflict-rejected" in done.stdout


def test_the_page_cannot_overwrite_the_baseline(pregelsim, tmp_path):
    (tmp_path / "known.json").write_text("mine")
    done = pregelsim("certify", "reference", "--baseline", "known.json", "--html", "./known.json")
    assert (done.returncode, (tmp_path / "known.json").read_text()) == (2, "mine")
    assert "it is the baseline" in done.stderr


def test_an_engines_text_stays_text(capsys):
    certificate = certify(f"{ENGINES}:only_says_it_awaits", runs=0)
    console = make_console()
    print_certificate(console, certificate)
    assert "<b>1</b>\\x1b[2J" in capsys.readouterr().out
    assert "&lt;b&gt;1&lt;/b&gt;" in render_certificate(certificate)


def test_a_savers_failure_is_replayed_by_the_command_that_is_printed(pregelsim, tmp_path, monkeypatch):
    cases = [directed for directed in CASES if directed.clause == "answer-kept"]
    monkeypatch.setattr("pregelsim.conformance.certification.certifying.cases_for", lambda _: cases)
    saver = f"{ROOT}/examples/savers/broken.py:DropsResumes"
    options = ["--saver", saver, "--runs", "0", "--out", str(tmp_path)]
    done = CliRunner().invoke(make_app(["certify"]), ["certify", "langgraph-sync", *options])
    command = next(line for line in done.stdout.splitlines() if line.startswith("  pregelsim replay"))
    replayed = pregelsim(*shlex.split(command)[1:])
    assert (done.exit_code, replayed.returncode) == (1, 1)
    assert "answer-kept" in replayed.stdout

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pregelsim.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FUZZING = (ROOT / "docs/fuzzing.md").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def status_of(line, monkeypatch):
    words = [
        str(each)
        for word in shlex.split(line)
        for each in (sorted(Path().glob(word)) if "*" in word else [word])
    ]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_readmes_finding_is_what_replay_prints(monkeypatch, capfd):
    command, *shown = blocks((ROOT / "README.md").read_text(encoding="utf-8"), "console")[0].splitlines()
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("COLUMNS", "100")
    assert status_of(command.removeprefix("$ ./run "), monkeypatch) == 1
    # The first line names the release.
    assert [line.rstrip() for line in capfd.readouterr().out.splitlines()[1 : len(shown)]] == shown[1:]


def test_the_commands_of_the_fuzzing_page(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    first, *others = [line for block in blocks(FUZZING, "sh") for line in block.splitlines()]
    brief = first.replace("--time 30", "--seed 0 --runs 12 --out langgraph")
    assert [status_of(line, monkeypatch) for line in (brief, *others)] == [1, 1, 1, 0, 0], capfd.readouterr()


def test_the_python_of_the_fuzzing_page(tmp_path):
    (tmp_path / "test_page.py").write_text("".join(blocks(FUZZING, "python")))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "4 passed" in done.stdout

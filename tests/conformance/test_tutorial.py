"""Follows docs/tutorial.md: applies its edits, runs its commands, and holds them to what it says."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "toy_engine"
PAGE = (ROOT / "docs" / "tutorial.md").read_text()
STEP = re.compile(
    r"(?:```diff\n(?P<diff>[^`]*)```\s+)?```sh\npregelsim (?P<command>.*)\n```\s+"
    r"This exits with (?P<status>\d)[^`]*`(?P<says>[^`]*)`"
)


def test_the_page_shows_the_whole_adapter_and_it_is_short():
    files = [(EXAMPLE / name).read_text() for name in ("toy_adapter.py", "test_conformance.py")]
    assert re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL) == files
    assert len(files[0].splitlines()) < 100


def test_each_command_does_what_the_page_says(pregelsim, tmp_path):
    steps = list(STEP.finditer(PAGE))
    assert len(steps) == PAGE.count("```sh") == 3
    shutil.copy(EXAMPLE / "toy_adapter.py", tmp_path)
    for step in steps:
        engine = (EXAMPLE / "toy.py").read_text()
        if step["diff"]:
            anchor, *added = [line[1:] for line in step["diff"].splitlines(keepends=True)]
            assert engine.count(anchor) == 1
            engine = engine.replace(anchor, anchor + "".join(added))
        (tmp_path / "toy.py").write_text(engine)
        done = pregelsim(*shlex.split(step["command"]), "--jobs", 1)
        assert done.returncode == int(step["status"]), done.stdout + done.stderr
        assert step["says"] in done.stdout


def test_the_engines_own_tests_pass(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-v"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert re.search(r"step-isolation.* PASSED", done.stdout)

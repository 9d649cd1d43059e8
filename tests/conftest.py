import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def require():
    """`require(found, "Node")` skips the test without it, but never in CI."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return check


@pytest.fixture
def pregelsim(tmp_path):
    """Runs the command in a fresh process, in the test's own folder."""

    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "pregelsim.cli", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    return run


@pytest.fixture(scope="session")
def mock_provider():
    """The class of a provider on loopback, to be entered."""
    script = Path(__file__).parents[1] / "examples/projects/mock_provider.py"
    return runpy.run_path(str(script))["MockProvider"]

"""Runs a script once, so that none is handed out that does not show its bug."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .refusal import CannotExport


def confirm(script: str) -> None:
    # Some releases find a node's subgraph by reading its source, so it has to be in a file.
    with TemporaryDirectory() as folder:
        file = Path(folder, "script.py")
        file.write_text(script, encoding="utf-8")
        run = subprocess.run(
            [sys.executable, "-X", "utf8", file],
            capture_output=True,
            encoding="utf-8",
            # A check that the user did not ask for must not upload traces.
            env=os.environ | {"LANGSMITH_TRACING_V2": "false"},
        )
    if run.returncode == 0:
        raise CannotExport(
            "without the simulator LangGraph did as expected. The finding may need a timing inside "
            f"LangGraph that events cannot force, or be a false alarm.\n{run.stdout.strip()}"
        )
    if run.returncode != 1 or "observed:" not in run.stdout:
        last_words = (run.stderr or run.stdout).strip().rpartition("\n")[2]
        raise CannotExport(f"without the simulator the calls went another way: {last_words}")

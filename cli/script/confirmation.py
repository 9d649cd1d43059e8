"""Runs a script once, so that none is handed out that does not show its bug."""

import os
import subprocess
import sys

from .refusal import CannotExport


def confirm(script: str) -> None:
    # -P keeps modules in the working folder from being imported in place of LangGraph's.
    run = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-"],
        input=script,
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

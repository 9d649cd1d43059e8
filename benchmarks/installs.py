"""Runs this checkout beside another LangGraph release or Python, in an environment that uv makes."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parent.parent


def python_with(release: str = "", python: str = sys.executable) -> list[str]:
    """The start of a command line. With no `release`, it gets the newest LangGraph."""
    langgraph = f"langgraph=={release}" if release else "langgraph"
    packages = ["--with-editable", str(ROOT), "--with", langgraph, "--with", "uv"]
    return [
        find_uv_bin(),
        "run",
        "--quiet",
        "--isolated",
        "--no-project",
        "--python",
        python,
        *packages,
        "python",
    ]


def pregelsim_json(interpreter: list[str], *arguments: object, **environment: str) -> Any:
    command = [*interpreter, "-m", "pregelsim.cli", *map(str, arguments), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | environment)
    if done.returncode > 1:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}")
    return json.loads(done.stdout)

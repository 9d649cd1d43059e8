"""LangGraph.js as the project in the working directory has it, behind the adapter in templates/."""

import shutil
import subprocess
from pathlib import Path

from ....spec.errors import BadInput
from ..stdio import StdioTarget

_ADAPTER = Path(__file__).parent / "templates" / "adapter.mjs"
_INSTALL = "npm install @langchain/langgraph @langchain/core"
_FIND_PACKAGES = (
    "require.resolve('@langchain/core/runnables', {paths: [require.resolve('@langchain/langgraph')]})"
)


def langgraph_js_target() -> StdioTarget:
    node = shutil.which("node")
    if node is None:
        raise BadInput(
            "langgraph-js needs Node.js 20 or later, and there is no `node` on PATH; install it "
            f"(`apt install nodejs npm` or `brew install node`), then run: {_INSTALL}"
        )
    project = Path.cwd()
    if subprocess.run([node, "-e", _FIND_PACKAGES], stdin=subprocess.DEVNULL, capture_output=True).returncode:
        raise BadInput(f"LangGraph.js is not installed in {project}; run: {_INSTALL}")
    return StdioTarget([node, str(_ADAPTER), str(project)])

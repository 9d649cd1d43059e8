"""Records the example project once, explores it at length, and compares the cost with plain runs over HTTP.

python benchmarks/agents.py [RUNS]
"""

import asyncio
import json
import os
import runpy
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from pregelsim.conformance import explore

PROJECTS = Path(__file__).parents[1] / "examples/projects"
PROJECT = PROJECTS / "outreach"
INPUT = json.loads((PROJECT / "input.json").read_text())
STUBS = {"search": "news", "send_email": "sent"}
PLAIN_RUNS = 20


def measured(title, graph, runs, **options):
    began = time.process_time()
    report = explore(f"{PROJECT}:{graph}", INPUT, answer=True, runs=runs, **options)
    each = (time.process_time() - began) / report.runs
    found = ", ".join(finding.heading for finding in report.findings) or "clean"
    print(
        f"{title:<24} {report.runs:>6,} runs {report.runs_not_covered:>3} not covered "
        f"{each * 1000:>4.0f} ms  {found}"
    )
    return each


async def plain_cost():
    """It includes the mock provider, which runs in this process."""
    sys.path.insert(0, str(PROJECT / "src"))
    graph = import_module("outreach.fixed").graph.builder.compile(InMemorySaver())
    began = time.process_time()
    for number in range(PLAIN_RUNS):
        given = INPUT
        while "__interrupt__" in await graph.ainvoke(given, {"configurable": {"thread_id": str(number)}}):
            given = Command(resume=True)
    return (time.process_time() - began) / PLAIN_RUNS


def main(runs=1000):
    with runpy.run_path(str(PROJECTS / "mock_provider.py"))["MockProvider"]() as provider:
        os.environ.update(provider.environment, no_proxy="127.0.0.1")
        with tempfile.TemporaryDirectory() as folder:
            tape = Path(folder, "outreach.json")
            explore(f"{PROJECT}:outreach", INPUT, answer=True, runs=1, record=True, recording=tape)
            recorded = len(provider.requests)
            measured("outreach, replayed", "outreach", runs, recording=tape)
            replayed = measured("outreach_fixed, replayed", "outreach_fixed", runs, recording=tape)
        measured("outreach, fake", "outreach", runs, fake_models=True, stubs=STUBS)
        measured("outreach_fixed, fake", "outreach_fixed", runs, fake_models=True, stubs=STUBS)
        print(f"{recorded} requests when recording, {len(provider.requests) - recorded} after")
        print(f"a replayed run costs {replayed / asyncio.run(plain_cost()):.2f} of a plain one over loopback")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

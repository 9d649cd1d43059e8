import os
import subprocess
import sys

import pytest

from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.seeds import Search, run_seed

RUNS = {"reference": 150, "langgraph": 40, "langgraph-sync": 40}
# Backwards, so that anything that one seed leaves behind for the next would show.
IN_A_FRESH_PROCESS = """
import sys
from pregelsim.conformance.engines import find_engine
from pregelsim.conformance.seeds import Search, run_seed

engine = sys.argv[1]
for seed in reversed(range(int(sys.argv[2]))):
    print(run_seed(find_engine(engine), Search(engine), seed).trace.digest())
"""


@pytest.mark.parametrize("engine", RUNS)
def test_a_seed_gives_the_same_trace_in_any_process_and_order(engine):
    verdicts = [run_seed(find_engine(engine), Search(engine), seed) for seed in range(RUNS[engine])]
    command = [sys.executable, "-c", IN_A_FRESH_PROCESS, engine, str(RUNS[engine])]
    there = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "12345"}, text=True).split()
    assert [verdict.trace.digest() for verdict in verdicts] == there[::-1]
    assert any(move.action == "crash" for verdict in verdicts for move in verdict.trace.moves)
    assert any(verdict.violations for verdict in verdicts) is (engine != "reference")

"""A search is slowed by whatever only the cycle collector can free."""

import gc
from collections import Counter

import pytest

from pregelsim.conformance.judge import judge
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.program import Ask, Fail, Key, Node, Program, Subgraph, Write
from pregelsim.spec.scenario import Scenario


def alone(*does):
    return Program((Key("x"),), (Node("a", does, (Write("x"),)),), ("a",))


@pytest.mark.parametrize("program", [alone(Ask()), alone(Fail()), alone(Subgraph(alone(Ask())))])
def test_a_dismantled_verdict_leaves_no_cycles(program):
    def run():
        verdict = judge(ReferenceTarget(), Scenario(program, twin="replay"), ReplayScheduler())
        assert verdict.comparisons
        verdict.dismantle()

    run()
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        run()
        gc.collect()
        left = Counter(type(each).__module__ for each in gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not [module for module in left if module.startswith("pregelsim")]

import sys
import threading
from contextlib import nullcontext
from functools import partial

import pytest

from pregelsim.conformance.cases.notation import in_order
from pregelsim.conformance.judge import judge
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.langgraph import LangGraphTarget
from pregelsim.simulator.virtual import World
from pregelsim.spec.program import Call, Function, Key, Node, Program
from pregelsim.spec.scenario import Scenario


def one_more(count):
    return count + 1


def count_on_two_threads(*, preempted, locked):
    counts = [0]

    def add():
        with lock:
            counts[0] = one_more(counts[0])

    with World() as world:
        if preempted:
            world.preempt([__name__], __name__)
        lock = threading.Lock() if locked else nullcontext()
        threads = [world.start_thread(add) for _ in range(2)]
        world.settle()
        assert all(thread.done() for thread in threads)
    return counts[0]


@pytest.mark.parametrize(
    ("preempted", "locked", "count"), [(False, False, 2), (True, False, 1), (True, True, 2)]
)
def test_an_update_is_lost_only_if_its_thread_is_preempted_and_holds_no_lock(preempted, locked, count):
    before = sys.gettrace(), threading.Lock
    assert count_on_two_threads(preempted=preempted, locked=locked) == count
    assert (sys.gettrace(), threading.Lock) == before


def test_every_thread_loses_its_turn_at_every_call():
    turns = []

    def work(name):
        for _ in range(3):
            one_more(0)
            turns.append(name)

    with World() as world:
        world.preempt([__name__], __name__)
        for name in "abc":
            world.start_thread(partial(work, name))
        world.settle()
    assert "".join(turns) == "abcabcabc"


def test_preempted_langgraph_takes_another_course_and_the_same_one_each_time():
    calls = (Call((Function("f"), Function("g"), Function("h"))),)
    program = Program((Key("x"),), (Node("a", calls), Node("b", calls)), ("a", "b"))
    together = tuple(in_order("a b", together=True))
    plain, preempted, again = (
        judge(
            LangGraphTarget(threads=True), Scenario(program, spellings=spellings), ReplayScheduler(together)
        )
        for spellings in ((), ("preemption",), ("preemption",))
    )
    assert plain.trace.events != preempted.trace.events == again.trace.events
    assert not preempted.violations

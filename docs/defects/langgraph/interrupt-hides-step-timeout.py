"""After op 1 of the script, this run and its twin differ in their values.

The rule (recovery, MUST): Faults followed by recovery end in the state, and at the questions,
of the run without faults.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import contextvars
import operator
import os
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["NodeTimeoutError", "TimeoutError"]:
        raise error
    return error


def attempt(call):
    try:
        return call()
    except Exception as error:
        return foreseen(error)


def settle():
    """Lets LangGraph do all that it can. Many short waits give it its turns on a busy machine too."""
    for _ in range(40):
        time.sleep(0.001)


PATIENCE = 100  # How often to settle before giving up on something.
current_run = contextvars.ContextVar("current_run", default=None)


class Run:
    """A call whose tasks wait at gates until they are released."""

    def __init__(self, call):
        self.waiting = []
        context = contextvars.copy_context()
        context.run(current_run.set, self)
        self.call = ThreadPoolExecutor().submit(context.run, attempt, call)

    def park(self, name):
        self.waiting.append((name, future := Future()))
        return future

    def gates(self, name=None):
        return [future for at, future in self.waiting if name in (at, None) and not future.done()]

    def reach(self, name, place=0):
        for _ in range(PATIENCE):
            if len(self.gates(name)) > place:
                return self.gates(name)[place]
            if self.call.done():
                return None
            settle()

    def release(self, name, place=0, error=None, together=False):
        if opened := self.reach(name, place):
            opened.set_result(error)
        if not together:
            settle()

    def finish(self):
        """Releases the rest one at a time, oldest first."""
        idle = 0
        while idle < PATIENCE:
            settle()
            if self.gates():
                self.gates()[0].set_result(None)
                idle = 0
            elif self.call.done():
                return self.call.result()
            else:
                idle += 1
        raise RuntimeError("the call did not end")


def hold(name):
    run = current_run.get()
    error = run and run.park(name).result()
    if error:
        raise error


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_a(state):
    hold("a")
    interrupt("a?0")
    hold("a")


def node_b(state):
    hold("b")
    return {"log": ["b"]}


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_edge(START, "a")
    builder.add_edge(START, "b")
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.step_timeout = 1.5
    return graph


def twin():
    """The same calls without the faults."""
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({}, config, durability="exit")
    state = graph.get_state(config)
    return value(state.values, "log")


def main(expected):
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    run = Run(lambda: graph.invoke({}, config, durability="exit"))
    run.release("a")
    run.reach("b")
    time.sleep(1.7)  # Nothing moves until the timeout has fired.
    result = run.finish()

    if isinstance(result, BaseException):
        result = graph.invoke(None, config, durability="exit")
    state = graph.get_state(config)

    observed = value(state.values, "log")
    report("After call 1, log in state.values, against twin():", expected, observed)


main(twin())

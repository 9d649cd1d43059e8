"""i:handler had finished in call 1, and ran again.

The rule (finished-handler-not-rerun, SHOULD): Nor does a finished error handler run again.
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


seen = []


class Planned(Exception):
    """A failure that is part of the graph."""


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["Planned"]:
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


def node_i(state):
    hold("i")
    raise Planned("i")


def node_d(state):
    hold("d")
    interrupt("d?0")
    hold("d")


def handle_i(state):
    seen.append("i:handler")
    hold("i:handler")


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("i", node_i, error_handler=handle_i)
    builder.add_node("d", node_d)
    builder.add_edge(START, "i")
    builder.add_edge(START, "d")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    run = Run(lambda: graph.invoke({}, config))
    run.finish()

    seen.clear()
    graph.invoke(None, config)

    observed = len(seen)
    report("After call 2, runs of i:handler:", 0, observed)


main()

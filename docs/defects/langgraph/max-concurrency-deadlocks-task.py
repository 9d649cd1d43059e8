"""The call never ended, though nothing was holding it up.

The rule (termination, MUST): A call ends once its tasks and its saves have been let through.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import contextvars
import os
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in []:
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
        return "hung"


def hold(name):
    run = current_run.get()
    error = run and run.park(name).result()
    if error:
        raise error


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


@task(name="f")
def task_f():
    hold("b|f")
    return "f"


def node_b(state):
    hold("b")
    task_f().result()
    hold("b")


def node_a(state):
    hold("a")


def build():
    builder = StateGraph(TypedDict("State", {"log": Any}))
    builder.add_node("b", node_b)
    builder.add_node("a", node_a)
    builder.add_edge(START, "b")
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25, "max_concurrency": 1}

    run = Run(lambda: graph.invoke({}, config))
    result = run.finish()

    observed = result == "hung"
    report("After call 1, the call hangs:", False, observed)


main()

"""b:handler ran, though nothing in its node had failed.

The rule (no-spurious-error, MUST): A call raises only for a cause: a task's unhandled failure,
a failed save, a timeout, conflicting writes, the recursion limit or an ambiguous answer. A
handler runs only for a failure of its node.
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
from langgraph.graph import START, StateGraph
from langgraph.types import Command


seen = []


class Planned(Exception):
    """A failure that is part of the graph."""


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["NodeTimeoutError", "Planned", "TimeoutError"]:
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
    """A call whose tasks and saves wait at gates until they are released."""

    latest = None  # For the saves that LangGraph starts outside the call's context.

    def __init__(self, call):
        self.waiting = []
        context = contextvars.copy_context()
        context.run(current_run.set, self)
        Run.latest = self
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
                Run.latest = None
                return self.call.result()
            else:
                idle += 1
        raise RuntimeError("the call did not end")


def hold(name):
    run = current_run.get() or Run.latest
    error = run and run.park(name).result()
    if error:
        raise error


class Saver(InMemorySaver):
    """Like a database, it takes time: a call has its effect only once it is released."""

    def get_tuple(self, config):
        hold("saver:get_tuple")
        return super().get_tuple(config)

    def put(self, config, checkpoint, metadata, new_versions):
        hold("saver:put")
        return super().put(config, checkpoint, metadata, new_versions)

    def put_writes(self, config, writes, task_id, task_path=""):
        hold("saver:put_writes")
        return super().put_writes(config, writes, task_id, task_path)


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_a(state):
    hold("a")
    raise Planned("a")


def node_b(state):
    hold("b")


def handle_a(state):
    hold("a:handler")
    return Command(goto=["b"])


def handle_b(state):
    seen.append("b:handler")
    hold("b:handler")


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a, error_handler=handle_a)
    builder.add_node("b", node_b, error_handler=handle_b)
    builder.add_edge(START, "a")
    graph = builder.compile(checkpointer=Saver())
    graph.step_timeout = 1.5
    return graph


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25, "max_concurrency": 2}

    run = Run(lambda: graph.invoke({}, config))
    run.release("saver:get_tuple")
    run.release("saver:put")
    run.release("saver:put_writes")  # for __start__
    run.release("saver:put")
    run.release("a")
    run.release("saver:put_writes")  # for a
    run.release("a:handler")
    run.reach("saver:put_writes")  # for a:handler
    time.sleep(1.7)  # Nothing moves until the timeout has fired.
    result = run.finish()

    seen.clear()
    if isinstance(result, BaseException):
        run = Run(lambda: graph.invoke(None, config))
        result = run.finish()

    observed = len(seen)
    report("After call 2, runs of b:handler:", 0, observed)


main()

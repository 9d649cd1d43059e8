"""a was cut short in its router, and its step closed without running it again.

The rule (unfinished-reruns, MUST): A step closes only when each of its tasks has finished or
been handled. One that failed or was stopped, in its router too, runs again on resume.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import asyncio
import os
import sys
import threading
from typing import Any, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph


seen = []


class Injected(Exception):
    """A passing failure."""


failures = []


def fail_if_told(name):
    for failure in failures:
        if failure[0] == name:
            failures.remove(failure)
            raise failure[1]


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["Injected"]:
        raise error
    return error


async def outcome(call):
    try:
        return await call
    except (Exception, asyncio.CancelledError) as error:
        return foreseen(error)


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    pass


async def node_b(state):
    pass


async def route_a(state):
    seen.append("a:router")
    fail_if_told("a:router")
    return []


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_edge(START, "a")
    builder.add_edge("a", "b")
    builder.add_conditional_edges("a", route_a)
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    failures.append(("a:router", Injected()))
    result = await outcome(graph.ainvoke({}, config))

    seen.clear()
    if isinstance(result, BaseException):
        result = await graph.ainvoke(None, config)

    observed = len(seen)
    report("After call 2, runs of a:router:", 1, observed)


asyncio.run(main())

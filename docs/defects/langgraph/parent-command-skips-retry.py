"""d was not tried again, though its retry policy allows it.

The rule (retry-attempts, MUST): A failed task is tried again as its first matching retry policy
says, counting the first try.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import operator
import os
import sys
import threading
from typing import Annotated, Any, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy


seen = []


class Planned(Exception):
    """A failure that is part of the graph."""


class Injected(Exception):
    """A passing failure."""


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


def report(label, expected, observed):
    if observed == expected and tries_left:
        return
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_c(state):
    return Command(graph=Command.PARENT)


def build_d():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("c", node_c)
    builder.add_edge(START, "c")
    return builder.compile()


subgraph_d = build_d()


def node_d(state):
    seen.append("d")
    subgraph_d.invoke({"log": ["input"]})


def route_d(state):
    raise Planned("d:router")
    return []


def build():
    builder = StateGraph(TypedDict("State", {"log": Any}))
    builder.add_node("d", node_d, retry_policy=[RetryPolicy(max_attempts=2, retry_on=[Injected, Planned], initial_interval=0.01, backoff_factor=1, jitter=False)])
    builder.add_edge(START, "d")
    builder.add_conditional_edges("d", route_d)
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    seen.clear()
    attempt(lambda: graph.invoke({}, config))

    observed = len(seen)
    report("After call 1, runs of d:", 2, observed)


# Of two exceptions in one step, LangGraph may pick by their addresses in memory.
for tries_left in reversed(range(16)):
    main()

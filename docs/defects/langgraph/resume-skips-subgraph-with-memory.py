"""In call 2, this engine and the reference differ in the tasks run.

The rule (agrees-with-reference, MUST): Where no other clause speaks, and the races were
resolved alike, a call runs the tasks and leaves the state that the reference engine does under
the same profile.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import operator
import os
import sys
import threading
from typing import Annotated, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command


seen = []


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_b(state):
    seen.append("a|b")


def build_a():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=True)


subgraph_a = build_a()


def node_a(state):
    subgraph_a.invoke({"log": ["input"]})


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({}, config)

    seen.clear()
    graph.invoke(Command(goto=["a"]), config)

    observed = len(seen)
    report("After call 2, runs of a|b:", 1, observed)


main()

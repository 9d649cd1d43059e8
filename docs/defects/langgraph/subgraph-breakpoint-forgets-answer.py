"""a?0 was asked again after it had been answered.

The rule (answer-kept, MUST): A question that has had its answer is not asked again, on a retry
or on a later resume.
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
from langgraph.types import Command, interrupt


seen = []


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_a(state):
    pass


def build_a():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(interrupt_before=["a"])


subgraph_a = build_a()


def node_a_2(state):
    answer0 = interrupt("a?0")
    seen.append(answer0)
    subgraph_a.invoke({"log": ["input"]})


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a_2)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({}, config)
    id1 = [i.id for i in graph.get_state(config).interrupts if i.value == "a?0"][0]

    graph.invoke(Command(resume={id1: "answer1.0"}), config)

    seen.clear()
    graph.invoke(None, config)

    observed = seen
    report("After call 3, the answers that a?0 gets:", ["answer1.0"], observed)


main()

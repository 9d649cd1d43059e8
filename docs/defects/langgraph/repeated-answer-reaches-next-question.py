"""d?1 was given an old answer that the caller sent again.

The rule (stale-answer-ignored, SHOULD): An answer that is sent again by id, after it was used,
answers nothing.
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


def node_d(state):
    interrupt("d?0")
    answer1 = interrupt("d?1")
    seen.append(answer1)


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("d", node_d)
    builder.add_edge(START, "d")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({}, config)
    id1 = [i.id for i in graph.get_state(config).interrupts if i.value == "d?0"][0]

    graph.invoke(Command(resume={id1: "answer1.0"}), config)

    seen.clear()
    graph.invoke(Command(resume={id1: "answer1.0"}), config)

    observed = seen.count("answer1.0")
    report("After call 3, times that d?1 is answered with 'answer1.0':", 0, observed)


main()

"""The deferred node a ran beside pending Sends.

The rule (deferred-waits-for-sends, SHOULD): A deferred node waits for pending Sends too.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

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
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send


seen = []


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_a(state):
    seen.append(get_config()["metadata"]["langgraph_step"])


def node_b(state):
    return Command(goto=[Send("d", {"sent_by": "b", "sent_index": 0})])


def node_d(state):
    pass


def build():
    builder = StateGraph(TypedDict("State", {"log": Any}))
    builder.add_node("a", node_a, defer=True)
    builder.add_node("b", node_b)
    builder.add_node("d", node_d)
    builder.add_edge(START, "a")
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    seen.clear()
    graph.invoke({}, config)

    observed = seen.count(2) > 0
    report("After call 1, a runs in step 2, beside the Sends:", False, observed)


main()

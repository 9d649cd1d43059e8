"""The router of b no longer saw a one-step value of its own step.

The rule (router-sees-ephemeral, SHOULD): A router still sees the one-step values that its node
read.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import os
import sys
import threading
from typing import Annotated, Any, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.channels import AnyValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph


seen = []


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_b(state):
    pass


def route_b(state):
    seen.append(value(state, "y"))
    return []


def build():
    builder = StateGraph(TypedDict("State", {"y": Annotated[Any, AnyValue(Any)]}))
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    builder.add_conditional_edges("b", route_b)
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    seen.clear()
    graph.invoke({"y": "input0"}, config)

    observed = seen[0] if len(seen) > 0 else "nothing: it did not run"
    report("After call 1, what b:router reads for y:", "input0", observed)


main()

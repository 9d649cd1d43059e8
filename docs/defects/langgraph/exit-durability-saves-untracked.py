"""The stored state holds the untracked key x.

The rule (untracked-never-saved, MUST): What a task writes to an UntrackedValue is not there in
a later call.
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

from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_c(state):
    return {"x": "c"}


def node_b(state):
    interrupt("b?0")


def build():
    builder = StateGraph(TypedDict("State", {"x": Annotated[Any, UntrackedValue(Any)]}))
    builder.add_node("c", node_c)
    builder.add_node("b", node_b)
    builder.add_edge(START, "c")
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({}, config, durability="exit")
    state = graph.get_state(config)

    observed = value(state.values, "x")
    report("After call 1, x in state.values:", None, observed)


main()

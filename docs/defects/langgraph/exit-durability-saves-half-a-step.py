"""The checkpoint of step 0 does not hold the values that the run had there.

The rule (stored-matches-live, MUST): A stored checkpoint has the values that the run had there
and, once its step has closed, names the tasks that ran from it. The latest state has the values
that the call returned.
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
from langgraph.graph import START, StateGraph


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["InvalidUpdateError"]:
        raise error
    return error


def attempt(call):
    try:
        return call()
    except Exception as error:
        return foreseen(error)


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_b(state):
    return {"log": "b", "y": "b"}


def node_c(state):
    return {"y": "c"}


def build():
    builder = StateGraph(TypedDict("State", {"log": Any, "y": Any}))
    builder.add_node("b", node_b)
    builder.add_node("c", node_c)
    builder.add_edge(START, "b")
    builder.add_edge(START, "c")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    attempt(lambda: graph.invoke({}, config, durability="exit"))
    history = [s for s in graph.get_state_history(config)]

    observed = value([s for s in history if s.metadata["step"] == 0][-1].values, "log")
    report("After call 1, log in the stored checkpoint of step 0:", None, observed)


main()

"""After step 1, y is not what that step's writes make it.

The rule (writes-visible-next-step, MUST): The writes of a step's finished tasks are in the
state that the next step reads.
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

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Overwrite


def fold(held, written):
    return f"({held}+{written})"


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_c(state):
    return {"y": Overwrite("c")}


def build():
    builder = StateGraph(TypedDict("State", {"y": Annotated[Any, fold]}))
    builder.add_node("c", node_c)
    builder.add_edge(START, "c")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({}, config)
    state = graph.get_state(config)

    observed = value(state.values, "y")
    report("After call 1, y in state.values:", "c", observed)


main()

"""The call raised (AttributeError), and nothing in the run gave it cause to. It said
\"'SyncPregelLoop' object has no attribute '_put_checkpoint_fut'\", in stream of
langgraph.pregel.main, line 3147.

The rule (no-spurious-error, MUST): A call raises only for a cause: a task's unhandled failure,
a failed save, a timeout, conflicting writes, the recursion limit or an ambiguous answer.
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

from langgraph.graph import START, StateGraph


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["AttributeError"]:
        raise error
    return error


def attempt(call):
    try:
        return call()
    except Exception as error:
        return foreseen(error)


def ending(result):
    if isinstance(result, BaseException):
        return f"raised {type(result).__name__}"
    return "hung" if result == "hung" else "returned"


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_a(state):
    pass


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile()


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    result = attempt(lambda: graph.invoke({}, config, durability="sync"))

    observed = ending(result) == "raised AttributeError"
    report("After call 1, the call raised AttributeError:", False, observed)


main()

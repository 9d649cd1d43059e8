"""The call lists a question twice.

The rule (questions-reported, MUST): A call that stops at interrupts reports a question for
every task that waits, and no other.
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
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def interrupts(result):
    return result.get("__interrupt__", ()) if isinstance(result, dict) else ()


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


@task(name="g")
def task_g():
    interrupt("a|b|g?0")
    return "g"


def node_b(state):
    task_g().result()


def build_a():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    return builder.compile()


subgraph_a = build_a()


def node_a(state):
    subgraph_a.invoke({"log": ["input"]})


def build():
    builder = StateGraph(TypedDict("State", {"log": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    result = graph.invoke({}, config)

    observed = [i.value for i in interrupts(result)].count("a|b|g?0") > 1
    report("After call 1, a stale or repeated a|b|g?0 is among the call's interrupts:", False, observed)


main()

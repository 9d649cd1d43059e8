"""The call raised (refused), and nothing in the run gave it cause to.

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

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphBubbleUp
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


def join_all(*futures):
    """Waits for all. An error outranks an interrupt."""
    errors = [future.exception() for future in futures if future.exception()]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, GraphBubbleUp))
    return [future.result() for future in futures]


def interrupts(result):
    return result.get("__interrupt__", ()) if isinstance(result, dict) else ()


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["RuntimeError"]:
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


@task(name="f")
def task_f():
    interrupt("c|f?0")
    return "f"


@task(name="g")
def task_g():
    interrupt("c|g?0")
    return "g"


def node_c(state):
    join_all(task_f(), task_g())


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("c", node_c)
    builder.add_edge(START, "c")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    result = graph.invoke({}, config)

    shown = interrupts(result)
    result = attempt(lambda: graph.invoke(Command(resume="answer1.0"), config))

    observed = ending(result) == "raised RuntimeError" and len(shown) == 1
    report("After call 2, the answer to the only question shown is refused:", False, observed)


main()

"""The updates stream does not match the run: a chunk too many.

The rule (stream-updates, MUST): The updates stream reports each task that finishes once, with
its writes.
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


class Planned(Exception):
    """A failure that is part of the graph."""


streamed = []  # The chunks of the latest call, even if it raised.


def collect(stream):
    streamed.clear()
    for chunk in stream:
        streamed.append(chunk)


def chunks(mode):
    """Only custom chunks are taken from subgraphs too."""
    return [data for *inside, kind, data in streamed if kind == mode and (mode == "custom" or not any(inside))]


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["Planned"]:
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


def node_e(state):
    interrupt("e?0")
    raise Planned("e")


def handle_e(state):
    pass


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("e", node_e, error_handler=handle_e)
    builder.add_edge(START, "e")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    collect(graph.stream({}, config, stream_mode=["updates"]))
    id1 = [i.id for i in graph.get_state(config).interrupts if i.value == "e?0"][0]

    attempt(lambda: collect(graph.stream(Command(resume={id1: "answer1.0"}), config, stream_mode=["updates"])))

    observed = [name for c in chunks("updates") if "__metadata__" not in c for name in c].count("e")
    report("After call 2, times that e is in the updates stream:", 0, observed)


main()

"""In call 2, this engine and the reference differ in the state.

The rule (agrees-with-reference, MUST): Where no other clause speaks, and the races were
resolved alike, a call runs the tasks and leaves the state that the reference engine does under
the same profile.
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

from langgraph.channels import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph


def append_all(held, batch):
    return held + [item for written in batch for item in written]


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def redeployed(old, new):
    """A new version of the graph takes over the old one's threads."""
    new.checkpointer, new.cache = old.checkpointer, old.cache
    return new


def report(label, expected, observed):
    if observed == expected and tries_left:
        return
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_a(state):
    return {"log": ["a"]}


def build(migrated=False):
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add] if migrated else Annotated[list, DeltaChannel(append_all, list, snapshot_frequency=3)]}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({"log": ["input0"]}, config)
    graph = redeployed(graph, build(migrated=True))

    past = [s for s in graph.get_state_history(config) if s.metadata.get("source") in ["input", "loop", "update"]][1]
    graph.update_state(config | past.config, None)
    state = graph.get_state(config)

    observed = value(state.values, "log")
    report("After call 2, log in state.values:", ["input0"], observed)


# Task ids are random, and the order of a DeltaChannel's stored writes may depend on them.
for tries_left in reversed(range(16)):
    main()

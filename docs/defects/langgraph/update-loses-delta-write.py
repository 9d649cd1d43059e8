"""After op 2 of the script, this run and its twin differ in their values.

The rule (same-with-delta, MUST): A DeltaChannel holds what a plain reducer would.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import asyncio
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
from langgraph.types import interrupt


def append_all(held, batch):
    return held + [item for written in batch for item in written]


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def report(label, expected, observed):
    if observed == expected and tries_left:
        return
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    pass


async def node_b(state):
    interrupt("b?0")


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, DeltaChannel(append_all, list, snapshot_frequency=3)]}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_edge(START, "a")
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=InMemorySaver())


async def node_a_2(state):
    pass


async def node_b_2(state):
    interrupt("b?0")


def build_2():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a_2)
    builder.add_node("b", node_b_2)
    builder.add_edge(START, "a")
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=InMemorySaver())


async def twin():
    """The same graph with DeltaChannel and plain reducers swapped."""
    graph = build_2()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)

    await graph.aupdate_state(config, {"log": ["edit1"]}, as_node="a")
    state = await graph.aget_state(config)
    return value(state.values, "log")


async def main(expected):
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)

    await graph.aupdate_state(config, {"log": ["edit1"]}, as_node="a")
    state = await graph.aget_state(config)

    observed = value(state.values, "log")
    report("After call 2, log in state.values, against twin():", expected, observed)


# Task ids are random, and the order of a DeltaChannel's stored writes may depend on them.
for tries_left in reversed(range(16)):
    asyncio.run(main(asyncio.run(twin())))

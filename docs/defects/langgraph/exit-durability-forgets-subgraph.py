"""a|a had finished in call 2, and ran again.

The rule (finished-not-rerun, MUST): A task is finished when its body and router have returned
and its writes are saved, even if there are none. It never runs again from that checkpoint. A
call that ends with no crash and no failed save has saved every task that it reported.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import asyncio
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
from langgraph.types import Command, interrupt


seen = []


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    seen.append("a|a")
    interrupt("a|a?0")
    return {"x": "a"}


def build_a():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile()


subgraph_a = build_a()


async def node_a_2(state):
    await subgraph_a.ainvoke({"x": "input"})
    interrupt("a?1")


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a_2)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config, durability="exit")
    id1 = [i.id for i in (await graph.aget_state(config)).interrupts if i.value == "a|a?0"][0]

    await graph.ainvoke(Command(resume={id1: "answer1.0"}), config, durability="exit")

    seen.clear()
    await graph.ainvoke(None, config, durability="exit")

    observed = len(seen)
    report("After call 3, runs of a|a:", 0, observed)


asyncio.run(main())

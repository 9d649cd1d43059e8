"""a was triggered for step 3, and did not run.

The rule (join-fires-once, MUST): A join triggers its target once when all its sources have run,
and then waits for all again.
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


class LateSaver(InMemorySaver):
    """Like a database, it does not read a checkpoint in the instant that it is handed one."""

    async def aput(self, *arguments):
        await asyncio.sleep(0)
        return super().put(*arguments)


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    seen.append("a")


async def node_b(state):
    interrupt("b?0")


async def node_c(state):
    pass


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_node("c", node_c)
    builder.add_edge(START, "b")
    builder.add_edge("b", "c")
    builder.add_edge("b", "b")
    builder.add_edge(["b", "c"], "a")
    return builder.compile(checkpointer=LateSaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config, durability="exit")
    id1 = [i.id for i in (await graph.aget_state(config)).interrupts if i.value == "b?0"][0]

    await graph.ainvoke(Command(resume={id1: "answer1.0"}), config, durability="exit")
    id2 = [i.id for i in (await graph.aget_state(config)).interrupts if i.value == "b?0"][0]

    await graph.ainvoke(Command(resume={id2: "answer2.0"}), config, durability="exit")
    id3 = [i.id for i in (await graph.aget_state(config)).interrupts if i.value == "b?0"][0]

    seen.clear()
    await graph.ainvoke(Command(resume={id3: "answer3.0"}), config, durability="exit")

    observed = len(seen)
    report("After call 4, runs of a:", 1, observed)


asyncio.run(main())

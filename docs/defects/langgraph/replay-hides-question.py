"""The state does not list the question that b:0 is waiting on.

The rule (state-shows-waiting-tasks, MUST): After a call, the state can be read. Its `next`
names the tasks that wait, and its interrupts are the questions that wait.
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
from langgraph.types import Command, Send, interrupt


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    pass


async def node_b(state):
    interrupt("b?0")


async def route_a(state):
    return [Send("b", {"sent_by": "a", "sent_index": 0})]


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_edge(START, "a")
    builder.add_edge("a", "b")
    builder.add_conditional_edges("a", route_a)
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)

    await graph.aupdate_state(config, None)

    await graph.ainvoke(None, config)
    id1 = [i.id for i in (await graph.aget_state(config)).interrupts if i.value == "b?0"][0]

    await graph.ainvoke(Command(resume={id1: "answer3.0"}), config)

    past = [s async for s in graph.aget_state_history(config) if s.metadata.get("source") in ["input", "loop", "update"]][0]
    await graph.ainvoke(None, config | past.config)
    state = await graph.aget_state(config)

    observed = sum(text in ["b?0"] for text in [i.value for i in state.interrupts]) > 1
    report("After call 5, the question of b:0 is among state.interrupts:", True, observed)


asyncio.run(main())

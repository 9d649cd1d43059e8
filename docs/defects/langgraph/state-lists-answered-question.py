"""The state lists a question that no task is waiting on.

The rule (state-shows-waiting-tasks, MUST): After a call, the state can be read. Its `next`
names the tasks that wait, and its interrupts are the questions that wait.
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

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class Planned(Exception):
    """A failure that is part of the graph."""


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["Planned"]:
        raise error
    return error


async def outcome(call):
    try:
        return await call
    except (Exception, asyncio.CancelledError) as error:
        return foreseen(error)


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    interrupt("a?0")
    raise Planned("a")


async def handle_a(state):
    interrupt("a:handler?0")


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[list, operator.add]}))
    builder.add_node("a", node_a, error_handler=handle_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)
    id1 = [i.id for i in (await graph.aget_state(config)).interrupts if i.value == "a?0"][0]

    await outcome(graph.ainvoke(Command(resume={id1: "answer1.0"}), config))
    state = await graph.aget_state(config)

    observed = [i.value for i in state.interrupts].count("a?0") > 0
    report("After call 2, a stale or repeated a?0 is among state.interrupts:", False, observed)


asyncio.run(main())

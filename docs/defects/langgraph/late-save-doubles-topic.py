"""The state that was stored is not the one that the call returned.

The rule (stored-matches-live, MUST): A stored checkpoint has the values that the run had there
and, once its step has closed, names the tasks that ran from it. The latest state has the values
that the call returned.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import asyncio
import os
import sys
import threading
from typing import Annotated, Any, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.channels import Topic
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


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
    pass


async def node_b(state):
    return {"log": ["b"]}


async def node_c(state):
    return {"log": ["c"]}


async def node_d(state):
    interrupt("d?0")


def build():
    builder = StateGraph(TypedDict("State", {"log": Annotated[Any, Topic(Any, accumulate=True)]}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_node("c", node_c)
    builder.add_node("d", node_d)
    builder.add_edge(START, "a")
    builder.add_edge(START, "c")
    builder.add_edge("a", "d")
    builder.add_edge("c", "b")
    return builder.compile(checkpointer=LateSaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    result = await graph.ainvoke({}, config, durability="exit")
    state = await graph.aget_state(config)

    observed = value(state.values, "log")
    report("After call 1, log in state.values:", value(result, "log"), observed)


asyncio.run(main())

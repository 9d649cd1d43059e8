"""In call 2, this engine and the reference differ in the outcome.

The rule (agrees-with-reference, MUST): Where no other clause speaks, and the races were
resolved alike, a call runs the tasks and leaves the state that the reference engine does under
the same profile.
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


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["InvalidUpdateError"]:
        raise error
    return error


async def outcome(call):
    try:
        return await call
    except (Exception, asyncio.CancelledError) as error:
        return foreseen(error)


def ending(result):
    if isinstance(result, BaseException):
        return f"raised {type(result).__name__}"
    return "hung" if result == "hung" else "returned"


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
    pass


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_edge(START, "a")
    builder.add_edge("a", "b")
    builder.add_edge(["a"], "b")
    return builder.compile(checkpointer=LateSaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)

    result = await outcome(graph.aupdate_state(config, None))

    observed = ending(result)
    report("After call 2, how the call ends:", "returned", observed)


asyncio.run(main())

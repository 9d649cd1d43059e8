"""The call made more steps than its recursion limit of 1 allows.

The rule (recursion-limit, MUST): A call makes at most its recursion limit of steps, plus two on
a resume, and raises the recursion error only when it has used them.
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


seen = []


streamed = []  # The chunks of the latest call, even if it raised.


async def acollect(stream):
    streamed.clear()
    async for chunk in stream:
        streamed.append(chunk)


async def own_chunks(events):
    async for event in events:
        if event["event"] == "on_chain_stream" and not event["parent_ids"]:
            yield event["data"]["chunk"]


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["GraphRecursionError"]:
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
    seen.append("a")


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    builder.add_edge("a", "a")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build().with_config({"recursion_limit": 1}).with_config({"configurable": {"thread_id": "1"}, "recursion_limit": 1})
    config = {"configurable": {"own": True}}

    seen.clear()
    await outcome(acollect(own_chunks(graph.astream_events({}, config, version="v2", stream_mode=["updates"]))))

    observed = len(seen)
    report("After call 1, runs of a:", 1, observed)


asyncio.run(main())

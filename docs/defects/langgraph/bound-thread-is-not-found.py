"""The call raised (KeyError), and nothing in the run gave it cause to. It said \"'thread_id'\", in
abulk_update_state of langgraph.pregel.main, line 2667.

The rule (no-spurious-error, MUST): A call raises only for a cause: a task's unhandled failure,
a failed save, a timeout, conflicting writes, the recursion limit or an ambiguous answer. A
handler runs only for a failure of its node.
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
    if type(error).__name__ not in ["KeyError"]:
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


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    pass


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build().with_config({"recursion_limit": 1}).with_config({"configurable": {"thread_id": "1"}, "recursion_limit": 25})
    config = {"configurable": {"own": True}}

    await graph.ainvoke({}, config)

    result = await outcome(graph.aupdate_state(config, None))

    observed = ending(result) == "raised KeyError"
    report("After call 2, the call raised KeyError:", False, observed)


asyncio.run(main())

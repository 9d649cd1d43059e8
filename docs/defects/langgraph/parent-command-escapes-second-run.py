"""The call raised (ParentCommand), and nothing in the run gave it cause to. It said
\"Command(graph='b|1|a')\", in _control_branch of langgraph.graph.state, line 1779.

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
from langgraph.types import Command


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["ParentCommand"]:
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
    if observed == expected and tries_left:
        return
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    return Command(graph=Command.PARENT)


def build_b_a():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=True)


subgraph_a = build_b_a()


async def node_a_2(state):
    await subgraph_a.ainvoke({"x": "input"})


def build_b():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a_2)
    builder.add_edge(START, "a")
    return builder.compile()


subgraph_b = build_b()


async def node_b(state):
    await subgraph_b.ainvoke({"x": "input"})
    await subgraph_b.ainvoke({"x": "input"})


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    result = await outcome(graph.ainvoke({}, config))

    observed = ending(result) == "raised ParentCommand"
    report("After call 1, the call raised ParentCommand:", False, observed)


# Of two exceptions in one step, LangGraph may pick by their addresses in memory.
for tries_left in reversed(range(16)):
    asyncio.run(main())

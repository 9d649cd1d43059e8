"""a|c failed, and the error was not raised.

The rule (failure-surfaces, MUST): An unhandled failure, or a failed save, is raised to the
caller. It outranks interrupts.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import asyncio
import contextvars
import os
import sys
import threading
from concurrent.futures import Future
from typing import Any, TypedDict


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command


seen = []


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


async def settle():
    """Lets LangGraph do all that it can. Many short waits give it its turns on a busy machine too."""
    for _ in range(40):
        await asyncio.sleep(0.001)


PATIENCE = 100  # How often to settle before giving up on something.
current_run = contextvars.ContextVar("current_run", default=None)


class Run:
    """A call whose tasks wait at gates until they are released."""

    def __init__(self, call):
        self.waiting = []
        context = contextvars.copy_context()
        context.run(current_run.set, self)
        self.call = context.run(asyncio.ensure_future, outcome(call))

    def park(self, name):
        self.waiting.append((name, future := Future()))
        return future

    def gates(self, name=None):
        return [future for at, future in self.waiting if name in (at, None) and not future.done()]

    async def finish(self):
        """Releases the rest one at a time, oldest first."""
        idle = 0
        while idle < PATIENCE:
            await settle()
            if self.gates():
                self.gates()[0].set_result(None)
                idle = 0
            elif self.call.done():
                return self.call.result()
            else:
                idle += 1
        raise RuntimeError("the call did not end")


async def gate(name):
    run = current_run.get()
    error = run and await asyncio.wrap_future(run.park(name))
    if error:
        raise error


def report(label, expected, observed):
    if observed == expected and tries_left:
        return
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_b(state):
    await gate("a|b")
    return Command(graph=Command.PARENT)


async def node_c(state):
    await gate("a|c")
    raise Planned("a|c")


def build_a():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("b", node_b)
    builder.add_node("c", node_c)
    builder.add_edge(START, "b")
    builder.add_edge(START, "c")
    return builder.compile()


subgraph_a = build_a()


async def node_a(state):
    try:
        await gate("a")
        await subgraph_a.ainvoke({"x": "input"})
        await gate("a")
    except Exception as error:
        seen.append(type(error).__name__)
        raise


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    seen.clear()
    run = Run(graph.ainvoke({}, config))
    await run.finish()

    observed = sum(name not in ["GraphInterrupt", "ParentCommand", "GraphDrained"] for name in seen) > 0
    report("After call 1, the failure in its subgraph is raised in a:", True, observed)


# Of two exceptions in one step, LangGraph may pick by their addresses in memory.
for tries_left in reversed(range(16)):
    asyncio.run(main())

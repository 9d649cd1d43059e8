"""A drain stopped the subgraph in c, which has nowhere to save its work.

The rule (drain-loses-no-work, SHOULD): A drain lets a subgraph that saves nothing run to its
end.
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
from langgraph.runtime import RunControl


def foreseen(error):
    """Any other error means that this program no longer shows what it was written to show."""
    if type(error).__name__ not in ["GraphDrained"]:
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

    async def reach(self, name, place=0):
        for _ in range(PATIENCE):
            if len(self.gates(name)) > place:
                return self.gates(name)[place]
            if self.call.done():
                return None
            await settle()

    async def release(self, name, place=0, error=None, together=False):
        if opened := await self.reach(name, place):
            opened.set_result(error)
        if not together:
            await settle()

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
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_b(state):
    await gate("c|a|b")


def build_c_a():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    return builder.compile()


subgraph_a = build_c_a()


async def node_a(state):
    await gate("c|a")
    await subgraph_a.ainvoke({"x": "input"})
    await gate("c|a")


def build_c():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile(checkpointer=False)


subgraph_c = build_c()


async def node_c(state):
    await gate("c")
    await subgraph_c.ainvoke({"x": "input"})
    await gate("c")


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("c", node_c)
    builder.add_edge(START, "c")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    control = RunControl()
    run = Run(graph.ainvoke({}, config, control=control))
    await run.reach("c")
    control.request_drain()
    await settle()
    result = await run.finish()

    observed = ending(result)
    report("After call 1, how the call ends:", "returned", observed)


asyncio.run(main())

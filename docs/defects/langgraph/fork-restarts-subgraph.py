"""In a fork, b|a did not read the values of the checkpoint it forked from.

The rule (forks-isolated, MUST): A fork starts from the values of its checkpoint, and sees
nothing that ran after it. One from a subgraph's checkpoint goes on from there inside the
subgraph.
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
from langgraph.func import task
from langgraph.graph import START, StateGraph


seen = []


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


async def arun_within(graph, config, *nodes):
    """The config and checkpoints of the subgraph that these nodes lead down to, in its newest task."""
    history = [s async for s in graph.aget_state_history(config)]
    for node in nodes:
        parents, history = history, []
        for parent in parents:
            at = parent.config["configurable"]["checkpoint_id"]
            for task in parent.tasks:
                if not history and task.path == ("__pregel_pull", node) and task.state:
                    config = task.state
                    stored = [s async for s in graph.aget_state_history(config)]
                    history = [s for s in stored if at in s.metadata["parents"].values()]
    return config, history


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    seen.append(value(state, "x"))


def build_b():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("a", node_a)
    builder.add_edge(START, "a")
    return builder.compile()


subgraph_b = build_b()


async def node_b(state):
    await subgraph_b.ainvoke({"x": "input"})


def build():
    builder = StateGraph(TypedDict("State", {"x": Any}))
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)

    past = [s for s in (await arun_within(graph, config, "b"))[1] if s.metadata.get("source") in ["input", "loop", "update"]][1]
    await graph.aupdate_state(config | past.config, {"x": "edit1"})

    seen.clear()
    past = [s for s in (await arun_within(graph, config, "b"))[1] if s.metadata.get("source") in ["input", "loop", "update"]][0]
    await graph.ainvoke(None, config | past.config)

    observed = seen[0] if len(seen) > 0 else "nothing: it did not run"
    report("After call 3, what b|a reads for x:", "edit1", observed)


asyncio.run(main())

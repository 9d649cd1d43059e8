"""a:0 read the untracked key x, which nothing had written in this call.

The rule (untracked-never-saved, MUST): What a task writes to an UntrackedValue is not there in
a later call.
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

from langgraph.channels import UntrackedValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Send


seen = []


def value(values, key):
    """None for a key that is absent or empty."""
    found = (values or {}).get(key)
    return None if found == [] else found


def held(values, *keys):
    return {key: values[key] for key in keys if value(values, key) is not None}


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


async def node_a(state):
    seen.append(value(state, "x"))


async def node_b(state):
    pass


async def route_b(state):
    return [Send("a", held(state, *state) | {"sent_by": "b", "sent_index": 0})]


def build():
    builder = StateGraph(TypedDict("State", {"x": Annotated[Any, UntrackedValue(Any)]}))
    builder.add_node("a", node_a)
    builder.add_node("b", node_b)
    builder.add_edge(START, "b")
    builder.add_conditional_edges("b", route_b)
    return builder.compile(checkpointer=InMemorySaver())


async def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    await graph.ainvoke({}, config)

    await graph.aupdate_state(config, {"x": "edit1"})

    seen.clear()
    await graph.ainvoke(None, config)

    observed = seen[0] if len(seen) > 0 else "nothing: it did not run"
    report("After call 3, what a reads for x:", None, observed)


asyncio.run(main())

"""On plain LangGraph, a crash makes a subgraph with `checkpointer=True` apply a visit twice.

The parent's first save is slow, so both visits of the subgraph are stored while the parent has stored only
its input. The process then exits. The resume makes the first visit again, on top of what both have left.

    python subgraph_ahead_of_parent.py FOLDER [DURABILITY]
"""

import os
import subprocess
import sys
import threading
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

THREAD = {"configurable": {"thread_id": "1"}}
SLOW_SAVE_SECONDS = 5
last_visit_is_over = threading.Event()


class State(TypedDict, total=False):
    text: str
    visits: int


class DiesInItsFirstSave(SqliteSaver):
    def put(self, config, checkpoint, metadata, new_versions):
        if config["configurable"]["checkpoint_ns"]:
            return super().put(config, checkpoint, metadata, new_versions)
        last_visit_is_over.wait(SLOW_SAVE_SECONDS)
        super().put(config, checkpoint, metadata, new_versions)
        os._exit(0)


def count(state):
    visits = state.get("visits", 0) + 1
    if visits == 2:
        last_visit_is_over.set()
    return {"text": state["text"] + "n", "visits": visits}


def run(saver_class, database, request, durability):
    inner = StateGraph(State).add_node("inner", lambda state: {"text": state.get("text", "") + "i"})
    builder = StateGraph(State).add_node("sub", inner.add_edge(START, "inner").compile(checkpointer=True))
    builder.add_node(count).add_edge(START, "sub").add_edge("sub", "count")
    builder.add_conditional_edges("count", lambda state: END if state["visits"] == 2 else "sub")
    with saver_class.from_conn_string(database) as saver:
        return builder.compile(saver).invoke(request, THREAD, durability=durability)["text"]


def main(folder, durability="async", role="caller"):
    database = os.path.join(folder, f"{durability}.sqlite")
    if role == "crashing":
        run(DiesInItsFirstSave, database, {}, durability)
        sys.exit("the process did not die")
    subprocess.run([sys.executable, __file__, folder, durability, "crashing"], check=True)
    print("unbroken:", run(SqliteSaver, ":memory:", {}, durability))
    print("resumed:", run(SqliteSaver, database, None, durability))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Two sync nodes move money in opposite directions, and take the two accounts' locks in opposite orders.

pregelsim explore examples/apps/transfers.py:buggy
"""

import operator
import threading
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

LOCKS = {"current": threading.Lock(), "savings": threading.Lock()}


class State(TypedDict):
    moved: Annotated[list[str], operator.add]


def build(lock_order):
    def transfer(source, destination):
        def node(state):
            first, second = lock_order((source, destination))
            with LOCKS[first], LOCKS[second]:
                return {"moved": [f"{source} to {destination}"]}

        return node

    builder = StateGraph(State)
    builder.add_node("save", transfer("current", "savings")).add_node("spend", transfer("savings", "current"))
    return builder.add_edge(START, "save").add_edge(START, "spend").compile()


buggy = build(tuple)
fixed = build(sorted)

"""Sync nodes that share a stock table. Each access is locked, but the read and the write are locked apart.

pregelsim explore examples/apps/inventory.py:buggy --sync
"""

import threading
from typing import TypedDict

from langgraph.graph import START, StateGraph


class Stock:
    def __init__(self):
        self.lock = threading.RLock()
        self.left = 10
        self.served = set()

    def count(self):
        with self.lock:
            return self.left

    def take(self, order, quantity):
        left = self.count()
        with self.lock:
            if order not in self.served:
                self.served.add(order)
                self.left = left - quantity


class LockedStock(Stock):
    def take(self, order, quantity):
        with self.lock:
            super().take(order, quantity)


class State(TypedDict, total=False):
    left: int


def build(stock):
    builder = StateGraph(State)
    builder.add_node("web_order", lambda _: stock.take("web", 3))
    builder.add_node("shop_order", lambda _: stock.take("shop", 2))
    builder.add_node("audit", lambda _: {"left": stock.count()})
    builder.add_edge(START, "web_order").add_edge(START, "shop_order")
    return builder.add_edge(["web_order", "shop_order"], "audit").compile()


def buggy():
    return build(Stock())


def fixed():
    return build(LockedStock())

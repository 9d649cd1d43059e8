"""An approval flow. If the process dies after the charge and before its save, the resume charges again.

pregelsim explore examples/apps/payment.py:buggy --input '{"order": "A17", "amount": 40}' \
    --answer true --answer false
"""

import asyncio
import uuid
from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class Gateway:
    """Stands for a payment provider, which takes one charge for each idempotency key."""

    def __init__(self):
        self.charges = {}

    async def charge(self, key, amount):
        await asyncio.sleep(0.2)
        self.charges.setdefault(key, amount)


class State(TypedDict, total=False):
    order: str
    amount: int
    receipt: str


def approve(state):
    approved = interrupt(f"Charge {state['amount']} for order {state['order']}?")
    return Command(goto="pay" if approved else END)


def build(key_for):
    gateway = Gateway()

    async def pay(state):
        await gateway.charge(key_for(state), state["amount"])

    async def send_receipt(state):
        return {"receipt": f"You have paid {sum(gateway.charges.values())}."}

    builder = StateGraph(State).add_node(approve, destinations=("pay", END)).add_sequence([pay, send_receipt])
    return builder.add_edge(START, "approve").compile(), gateway


def buggy():
    return build(lambda state: str(uuid.uuid4()))


def fixed():
    return build(lambda state: state["order"])


def charged_at_most_once(run):
    assert len(run.outside.charges) <= 1

"""A tool-calling agent. The model asks for two credits at once. Each reads the balance and writes it back.

pregelsim explore examples/apps/support_agent.py:buggy \
    --input '{"messages": ["My order was late and broken"]}'
"""

import asyncio
from contextlib import nullcontext

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool

from pregelsim.conformance import FakeChatModel


class Accounts:
    """A service with no transactions. A credit that it has seen before is not given again."""

    def __init__(self, lock):
        self.lock = lock
        self.balance = 0
        self.credited = set()

    async def credit(self, reference, amount):
        async with self.lock:
            if reference not in self.credited:
                balance = self.balance
                await asyncio.sleep(0.02)
                self.balance = balance + amount
                self.credited.add(reference)


def reply(messages):
    if len(messages) == 1:
        return [("refund_item", {"amount": 30}), ("give_voucher", {"amount": 5})]
    if messages[-1].name != "read_balance":
        return [("read_balance", {})]
    return f"Sorry about that. Your balance is now {messages[-1].text}."


def build(accounts):
    @tool
    async def refund_item(amount: int, runtime: ToolRuntime) -> str:
        """Refund an item, after a fraud check."""
        await asyncio.sleep(0.3)
        await accounts.credit(runtime.tool_call_id, amount)
        return "refunded"

    @tool
    async def give_voucher(amount: int, runtime: ToolRuntime) -> str:
        """Add a goodwill voucher."""
        await accounts.credit(runtime.tool_call_id, amount)
        return "added"

    @tool
    async def read_balance() -> int:
        """The customer's balance."""
        return accounts.balance

    tools = [refund_item, give_voucher, read_balance]
    for each in tools:
        # The service knows a credit by its reference, so a tool call may be made again after a crash.
        each.metadata = {"idempotentHint": True}
    return create_agent(FakeChatModel(replies=reply), tools)


def buggy():
    return build(Accounts(nullcontext()))


def fixed():
    return build(Accounts(asyncio.Lock()))

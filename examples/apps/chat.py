"""A chat agent. If the user presses stop in mid-tool and types again, the history holds a tool call with no
result, and the provider rejects that thread from then on.

pregelsim explore examples/apps/chat.py:buggy --input '{"messages": ["Weather in Oslo?"]}' \
    --input '{"messages": ["Never mind"]}'
"""

import asyncio

from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from pregelsim.conformance import FakeChatModel


@tool
async def forecast(city: str) -> str:
    """Tomorrow's weather."""
    await asyncio.sleep(2)
    return f"Rain in {city}."


forecast.metadata = {"readOnlyHint": True}


model = FakeChatModel(replies={"Weather": [("forecast", {"city": "Oslo"})], "Never mind": "All right."})


def without_open_calls(messages):
    answered = {message.tool_call_id for message in messages if message.type == "tool"}
    return [
        each for each in messages if all(call["id"] in answered for call in getattr(each, "tool_calls", ()))
    ]


def build(prepare):
    async def agent(state):
        return {"messages": [await model.ainvoke(prepare(state["messages"]))]}

    builder = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode([forecast]))
    builder.add_edge(START, "agent").add_conditional_edges("agent", tools_condition)
    return builder.add_edge("tools", "agent").compile()


buggy = build(list)
fixed = build(without_open_calls)

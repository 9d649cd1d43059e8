"""The fix: ask for every approval before sending anything, and let the mail service drop repeats."""

from langchain_core.messages import ToolMessage
from langgraph.types import interrupt

from outreach.drafting import State, drafting_graph
from outreach.tools import send_email_once


def deliver(state: State):
    calls = state["messages"][-1].tool_calls
    approvals = [interrupt({"approve": call["args"]}) for call in calls]
    results = [
        send_email_once.invoke(call) if approved else ToolMessage("declined", tool_call_id=call["id"])
        for call, approved in zip(calls, approvals, strict=True)
    ]
    return {"messages": results}


graph = drafting_graph().add_node(deliver).add_edge("draft", "deliver").compile()

"""The bug: `deliver` starts again from its top after each approval, so it sends the first email twice."""

from langchain_core.messages import ToolMessage
from langgraph.types import interrupt

from outreach.drafting import State, drafting_graph
from outreach.tools import send_email


def deliver(state: State):
    results = []
    for call in state["messages"][-1].tool_calls:
        if interrupt({"approve": call["args"]}):
            results.append(send_email.invoke(call))
        else:
            results.append(ToolMessage("declined", tool_call_id=call["id"]))
    return {"messages": results}


graph = drafting_graph().add_node(deliver).add_edge("draft", "deliver").compile()

"""The nodes that lead up to a message with one `send_email` call for each recipient."""

import operator
from typing import Annotated, Literal

from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send
from pydantic import BaseModel, Field

from . import prompts
from .tools import search, send_email


class Plan(BaseModel):
    tone: Literal["formal", "friendly"]
    topics: list[str] = Field(min_length=1, max_length=2)


class State(MessagesState):
    tone: str
    topics: list[str]
    notes: Annotated[list[str], operator.add]


async def plan(state: State):
    planner = ChatOpenAI(model="gpt-4.1-mini").with_structured_output(Plan)
    result = await planner.ainvoke([("system", prompts.PLANNER), *state["messages"]])
    return {"tone": result.tone, "topics": result.topics}


async def research(topic: str):
    results = await search.ainvoke({"query": topic})
    model = ChatAnthropic(model="claude-sonnet-4-5")
    prompt = [("system", prompts.dated(f"Sum up these results on {topic}.")), ("user", results)]
    return {"notes": ["".join([chunk.text async for chunk in model.astream(prompt)])]}


def draft(state: State):
    writer = ChatOpenAI(model="gpt-4.1").bind_tools([send_email])
    instructions = prompts.dated(f"Write {state['tone']} emails from these notes: {state['notes']}")
    return {"messages": [writer.invoke([("system", instructions), *state["messages"]])]}


def drafting_graph():
    builder = StateGraph(State)
    builder.add_node(plan)
    builder.add_node(research)
    builder.add_node(draft)
    builder.add_edge(START, "plan")
    builder.add_conditional_edges("plan", lambda state: [Send("research", each) for each in state["topics"]])
    builder.add_edge("research", "draft")
    return builder

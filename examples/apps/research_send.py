"""Research fanned out by Send. Each search numbers its source as it finishes, so the citations move about.

pregelsim explore examples/apps/research_send.py:buggy --input '{"topic": "tides"}'
"""

import asyncio
import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

ANGLES = ("history", "physics", "forecasting")


class State(TypedDict, total=False):
    topic: str
    notes: Annotated[list[str], operator.add]
    report: str


def plan(state):
    return [
        Send("search", {"query": f"{state['topic']} {angle}", "rank": at}) for at, angle in enumerate(ANGLES)
    ]


def write(state):
    return {"report": " ".join(state["notes"])}


def build(number_for):
    async def search(job):
        await asyncio.sleep(0.1)
        return {"notes": [f"On {job['query']}, see [{number_for(job)}]."]}

    builder = StateGraph(State).add_node(search).add_node(write)
    builder.add_conditional_edges(START, plan, ["search"])
    return builder.add_edge("search", "write").compile()


def buggy():
    numbers = {}
    return build(lambda job: numbers.setdefault(job["query"], len(numbers) + 1))


def fixed():
    return build(lambda job: job["rank"] + 1)

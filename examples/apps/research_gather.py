"""Research fanned out inside one node, by `asyncio.gather` over a subgraph. Summaries are collected as they
arrive, and then paired with the questions by position.

pregelsim explore examples/apps/research_gather.py:buggy --input '{"questions": ["why", "when", "where"]}'
"""

import asyncio
from typing import TypedDict

from langgraph.graph import START, StateGraph

from pregelsim.conformance import FakeChatModel

model = FakeChatModel(latency=0.5)


class Inquiry(TypedDict, total=False):
    question: str
    page: str
    summary: str


async def fetch(state):
    await asyncio.sleep(0.1)
    return {"page": f"a page on {state['question']}"}


async def summarise(state):
    return {"summary": (await model.ainvoke(state["page"])).text}


researcher = StateGraph(Inquiry).add_sequence([fetch, summarise]).add_edge(START, "fetch").compile()


class State(TypedDict, total=False):
    questions: list[str]
    answers: dict[str, str]


async def collect_on_arrival(state):
    summaries = []

    async def look_into(question):
        summaries.append((await researcher.ainvoke({"question": question}))["summary"])

    await asyncio.gather(*map(look_into, state["questions"]))
    return {"answers": dict(zip(state["questions"], summaries, strict=True))}


async def collect_in_order(state):
    results = await asyncio.gather(*(researcher.ainvoke({"question": each}) for each in state["questions"]))
    return {"answers": {result["question"]: result["summary"] for result in results}}


buggy = StateGraph(State).add_node("research", collect_on_arrival).add_edge(START, "research").compile()
fixed = StateGraph(State).add_node("research", collect_in_order).add_edge(START, "research").compile()

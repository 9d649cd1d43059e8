"""The cost of a run under `explore`, beside stock LangGraph and beside detangle. All figures are CPU time.

python benchmarks/explore_speed.py [run | orders | steps]
"""

import asyncio
import itertools
import operator
import sys
import time
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from pregelsim.conformance import explore

ROUNDS, RUNS = 7, 48
THREADS = ({"configurable": {"thread_id": str(number)}} for number in itertools.count())


class State(TypedDict):
    log: Annotated[list[str], operator.add]


class Enough(BaseException):
    pass


def layered(steps, width, *, sync=False, finished=None):
    """Each step of `width` nodes is followed by one that joins them."""

    def node(name):
        def blocking(state):
            return {"log": [name]}

        async def waiting(state):
            if finished is not None:
                await asyncio.sleep(0.001)
                finished.append(name)
            return {"log": [name]}

        return blocking if sync else waiting

    builder, last = StateGraph(State), START
    for step in range(steps):
        names = [f"{step}{letter}" for letter in "abcdefgh"[:width]]
        for name in names:
            builder.add_node(name, node(name)).add_edge(last, name)
        last = f"join{step}"
        builder.add_node(last, node(last)).add_edge(names, last)
    return builder.compile(checkpointer=InMemorySaver())


def cpu(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def one_run():
    """Whole explorations without faults, set-up and judging included, per run."""
    for sync in (False, True):
        graph = layered(3, 4, sync=sync)

        async def stock_async(graph=graph):
            for _ in range(RUNS):
                await graph.ainvoke({"log": []}, next(THREADS))

        def stock(graph=graph, sync=sync):
            graph.checkpointer = InMemorySaver()
            if not sync:
                return asyncio.run(stock_async())
            return [graph.invoke({"log": []}, next(THREADS)) for _ in range(RUNS)]

        def ours(graph=graph, sync=sync):
            explore(graph, {"log": []}, runs=RUNS, faults=False, sync=sync)

        theirs, own = map(min, zip(*((cpu(stock), cpu(ours)) for _ in range(ROUNDS)), strict=True))
        name = "invoke" if sync else "ainvoke"
        print(
            f"{name}: stock {RUNS / theirs:.0f} runs/s, explore {RUNS / own:.0f} runs/s, {theirs / own:.2f}x"
        )


def until_all_orders(steps, search):
    """CPU seconds and runs until each step has finished in all 24 orders."""
    finished, seen, runs = [], [set() for _ in range(steps)], itertools.count(1)
    graph = layered(steps, 4, finished=finished)

    def after_run(*_):
        number = next(runs)
        for step, orders in enumerate(seen):
            orders.add(tuple(name for name in finished[-5 * steps :] if name[0] == str(step)))
        if all(len(orders) == 24 for orders in seen):
            result.extend((time.process_time() - began, number))
            raise KeyboardInterrupt

    result, began = [], time.process_time()
    search(graph, after_run)
    return result


def with_explore(seed):
    return lambda graph, after_run: explore(
        graph, {"log": []}, seed=seed, faults=False, on_progress=after_run
    )


def with_detangle(seed):
    import detangle

    def search(graph, after_run):
        async def test():
            await graph.ainvoke({"log": []}, next(THREADS))
            try:
                after_run()
            except KeyboardInterrupt:
                raise AssertionError("all orders seen") from None

        try:
            detangle.explore(test, runs=20_000, seed=seed, shrink=False, database=False, timer_jitter=0.01)
        except Exception:
            return

    return search


def orders():
    medians = {}
    for name, search in (("explore", with_explore), ("detangle", with_detangle)):
        results = sorted(until_all_orders(1, search(seed))[:2] for seed in range(9))
        medians[name], runs = results[len(results) // 2]
        print(f"24 orders, {name}: {medians[name] * 1000:.0f} ms, {runs} runs (median of 9 seeds)")
    print(f"24 orders: {medians['detangle'] / medians['explore']:.1f}x")


def steps():
    _, runs = until_all_orders(3, with_explore(0))
    print(f"Every order of each of three 4-wide steps: {runs} runs, the plain one included")


if __name__ == "__main__":
    explore(layered(1, 2), {"log": []}, runs=5)
    parts = {"run": one_run, "orders": orders, "steps": steps}
    for part in sys.argv[1:] or parts:
        parts[part]()

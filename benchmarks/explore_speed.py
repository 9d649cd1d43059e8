"""The cost of a run under `explore`, beside stock LangGraph and beside detangle. All figures are CPU time.

python benchmarks/explore_speed.py [run | orders | steps]
"""

import asyncio
import itertools
import operator
import sys
import time
from functools import partial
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
    """Whole explorations, set-up and judging included, per run.

    Runs with no fault go without a checkpointer, so stock LangGraph is timed without one too. A run with a
    fault saves every step and is resumed, which is more work than any stock call does.
    """
    for sync in (False, True):
        graph = layered(3, 4, sync=sync)

        async def stock_async(graph=graph):
            for _ in range(RUNS):
                await graph.ainvoke({"log": []}, next(THREADS))

        def stock(saver, graph=graph, sync=sync):
            graph.checkpointer = saver and saver()
            if not sync:
                return asyncio.run(stock_async())
            return [graph.invoke({"log": []}, next(THREADS)) for _ in range(RUNS)]

        ours = partial(explore, graph, {"log": []}, runs=RUNS, sync=sync)
        works = {
            "stock, no checkpointer": partial(stock, None),
            "stock, memory saver": partial(stock, InMemorySaver),
            "explore, no faults": partial(ours, faults=False),
            "explore, with faults": ours,
        }
        rounds = [{name: cpu(work) for name, work in works.items()} for _ in range(ROUNDS)]
        best = {name: min(each[name] for each in rounds) for name in works}
        for name, seconds in best.items():
            ratio = best["stock, memory saver"] / seconds
            print(f"{'invoke' if sync else 'ainvoke'}, {name}: {RUNS / seconds:.0f} runs/s, {ratio:.2f}x")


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


def with_detangle(seed, *, saves=True):
    import detangle

    def search(graph, after_run):
        graph.checkpointer = graph.checkpointer if saves else None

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
    peers = {"detangle": with_detangle, "detangle, no checkpointer": partial(with_detangle, saves=False)}
    for name, search in {"explore": with_explore, **peers}.items():
        results = sorted(until_all_orders(1, search(seed))[:2] for seed in range(9))
        medians[name], runs = results[len(results) // 2]
        print(f"24 orders, {name}: {medians[name] * 1000:.0f} ms, {runs} runs (median of 9 seeds)")
    for name in peers:
        print(f"24 orders, beside {name}: {medians[name] / medians['explore']:.1f}x")


def steps():
    _, runs = until_all_orders(3, with_explore(0))
    print(f"Every order of each of three 4-wide steps: {runs} runs, the plain one included")


if __name__ == "__main__":
    explore(layered(1, 2), {"log": []}, runs=5)
    parts = {"run": one_run, "orders": orders, "steps": steps}
    for part in sys.argv[1:] or parts:
        parts[part]()

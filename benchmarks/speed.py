"""The search's speed, as ratios measured side by side.

    python benchmarks/speed.py [stock] [jobs] [scale] [memory]

`memory` runs a million seeds, and is left out unless it is named.
"""

import argparse
import asyncio
import operator
import resource
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from pregelsim.conformance import Report, fuzz
from pregelsim.conformance.fuzzing import rare_collections
from pregelsim.conformance.judge import judge
from pregelsim.simulator.choices import Choices
from pregelsim.simulator.schedulers.seeded import SeededScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.program import Key, Node, Program, Route, Write
from pregelsim.spec.scenario import Scenario

# Away from the seeds that anything was tuned on.
FIRST_SEED = 77_000_000
DIAMOND = {"a": ("b", "c", "d"), "b": ("e",), "c": ("e",), "d": ("e",), "e": ()}


class State(TypedDict):
    log: Annotated[list[str], operator.add]


def stock_rate(runs: int = 1_000) -> float:
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph

    async def write(state: State) -> State:
        return {"log": ["done"]}

    builder = StateGraph(State).add_edge(START, "a")
    for name, targets in DIAMOND.items():
        builder.add_node(name, write)
        for target in targets:
            builder.add_edge(name, target)
    graph = builder.compile(InMemorySaver())

    async def invoke_all() -> float:
        began = time.process_time()
        for thread in range(runs):
            await graph.ainvoke({"log": []}, {"configurable": {"thread_id": str(thread)}})
        return runs * len(DIAMOND) / (time.process_time() - began)

    return asyncio.run(invoke_all())


def fuzz_rate(engine: str, runs: int, graph: Program | None = None) -> float:
    """Without shrinking, which a clean engine never needs."""
    from pregelsim.conformance.engines import find_engine
    from pregelsim.conformance.seeds import Search, summarise_seed

    target, search, began = find_engine(engine), Search(engine, graph), time.process_time()
    with rare_collections():
        tasks = sum(summarise_seed(target, search, FIRST_SEED + seed).tasks for seed in range(runs))
    return tasks / (time.process_time() - began)


def stock() -> None:
    nodes = tuple(Node(name, writes=(Write("log"),), edges=edges) for name, edges in DIAMOND.items())
    diamond = Program((Key("log", "append"),), nodes, ("a",))
    base = stock_rate()
    print(f"{'stock ainvoke, five-node diamond':<44} {base:>7,.0f} tasks per CPU second")
    rates = {
        "fuzz reference": fuzz_rate("reference", 3_000),
        "fuzz reference --graph (the diamond)": fuzz_rate("reference", 3_000, diamond),
        "fuzz langgraph": fuzz_rate("langgraph", 300),
        "fuzz langgraph --graph (the diamond)": fuzz_rate("langgraph", 300, diamond),
    }
    for title, rate in rates.items():
        print(f"{title:<44} {rate:>7,.0f}  {rate / base:.2f}x")


def jobs() -> None:
    for engine, runs in (("reference", 6_000), ("langgraph", 1_000)):
        one, two = (fuzz(engine, seed=FIRST_SEED, runs=runs, jobs=count) for count in (1, 2))
        same = (one.digest, one.findings) == (two.digest, two.findings)
        verdict = "the same digest and findings" if same else "DIFFERENT RESULTS"
        print(f"{engine}: --jobs 2 is {one.seconds / two.seconds:.2f}x as fast as --jobs 1, with {verdict}")


def _sends(size: int) -> Scenario:
    nodes = Node("a", goto=(Route(sends=("b",) * size),)), Node("b", writes=(Write("x"),))
    return Scenario(Program((Key("x", "fold"),), nodes, ("a",)))


def _steps(size: int) -> Scenario:
    cycle = Node("a", writes=(Write("x"),), edges=("a",))
    return Scenario(Program((Key("x"),), (cycle,), ("a",)), recursion_limit=size)


def _nodes(size: int) -> Scenario:
    """Layers of ten nodes."""
    nodes = tuple(
        Node(f"n{at}", writes=(Write("x"),), edges=(f"n{at + 10}",) if at + 10 < size else ())
        for at in range(size)
    )
    program = Program((Key("x", "fold"),), nodes, tuple(node.name for node in nodes[:10]))
    return Scenario(program, recursion_limit=size)


def _cost(scenario: Scenario) -> tuple[float, int]:
    def run() -> float:
        began = time.process_time()
        verdict = judge(ReferenceTarget(), scenario, SeededScheduler(Choices.from_seed(1), scenario.faults))
        assert not verdict.violations
        return time.process_time() - began

    with rare_collections():
        seconds = min(run() for _ in range(3))
        tracemalloc.start()
        run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def scale() -> None:
    for title, make in (("Sends", _sends), ("steps", _steps), ("nodes", _nodes)):
        (small_time, small_peak), (time_taken, peak) = _cost(make(1_000)), _cost(make(10_000))
        ratios = f"{time_taken / small_time:.1f}x the time and {peak / small_peak:.1f}x the memory"
        print(f"10,000 {title}: {time_taken:.2f} s, {ratios} of 1,000")


def memory() -> None:
    """It doubles as the long campaign on the reference engine."""
    peaks: dict[int, int] = {}

    def note(report: Report) -> None:
        if report.runs % 10_000 == 0:
            peaks[report.runs] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if report.runs % 100_000 == 0:
            ratio = peaks[report.runs] / peaks[10_000]
            print(f"{report.runs:,} seeds: {len(report.findings)} findings, {ratio:.2f}x the peak at 10,000")
            sys.stdout.flush()

    fuzz(seed=0, runs=1_000_000, jobs=1, out="findings", on_progress=note)


PARTS: dict[str, Callable[[], Any]] = {"stock": stock, "jobs": jobs, "scale": scale, "memory": memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", default=["stock", "jobs", "scale"])
    for part in parser.parse_args().parts:
        PARTS.get(part, lambda part=part: parser.error(f"there is no part {part!r}"))()

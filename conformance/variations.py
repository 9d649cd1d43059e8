"""Rewrites of a scenario that must not change how it ends."""

from collections.abc import Callable

from attrs import evolve

from ..spec.program import (
    Node,
    Program,
    Subgraph,
    programs_in,
    subgraph_of,
    with_delta_swapped,
)
from ..spec.scenario import Answer, Fork, Invoke, Resume, Scenario, Twin, Update

WRAPPER = "outer"
_IDLE = "idle"


def travels_in_time(scenario: Scenario) -> bool:
    return any(
        isinstance(op, Fork) or (isinstance(op, Update) and (op.back or op.within)) for op in scenario.script
    )


def _other_durability(scenario: Scenario) -> Scenario | None:
    if scenario.saver == "none":
        return None
    # `exit` stores fewer checkpoints, so going back means something else there.
    modes = ("async", "sync") if travels_in_time(scenario) else ("async", "exit", "sync")
    if scenario.durability not in modes:
        return None
    return evolve(scenario, durability=modes[(modes.index(scenario.durability) + 1) % len(modes)])


def _other_streams(scenario: Scenario) -> Scenario:
    return evolve(scenario, streams=() if scenario.streams else ("updates", "custom", "tasks"))


def _swap_delta(scenario: Scenario) -> Scenario:
    def swapped(program: Program) -> Program:
        return evolve(with_delta_swapped(program), nodes=tuple(map(swapped_below, program.nodes)))

    def swapped_below(node: Node) -> Node:
        does = [
            evolve(each, program=swapped(each.program)) if isinstance(each, Subgraph) else each
            for each in node.does
        ]
        return evolve(node, does=tuple(does)) if subgraph_of(node) else node

    return evolve(scenario, program=swapped(scenario.program))


def _nested(scenario: Scenario) -> Scenario | None:
    """Only what the caller does to a waiting run reaches through to a subgraph."""
    program, (first, *rest) = scenario.program, scenario.script
    plain = all(isinstance(op, Resume | Answer) and not op.update and not op.goto for op in rest)
    remembers = any(
        (child := subgraph_of(node)) and child.memory == "thread"
        for each in programs_in(program)
        for node in each.nodes
    )
    # With no input the outer state stays empty until the child's output lands in it whole.
    if program.style != "graph" or not plain or remembers or first != Invoke() or WRAPPER in program.kinds():
        return None
    outer = Program(program.keys, (Node(WRAPPER, (Subgraph(program, shared=True),)),), (WRAPPER,))
    return evolve(scenario, program=outer)


def _with_idle_sibling(scenario: Scenario) -> Scenario | None:
    """The idle node follows every edge that leads to a node that does not wait, so no step is added."""
    program = scenario.program
    nodes = {node.name: node for node in program.nodes}
    guesses_node = any(isinstance(op, Update) and op.as_node is None for op in scenario.script)
    if program.style != "graph" or _IDLE in nodes or _IDLE in program.kinds() or guesses_node:
        return None

    def beside(names: tuple[str, ...]) -> tuple[str, ...]:
        return (*names, _IDLE) if any(not nodes[name].defer for name in names) else names

    widened = (*(evolve(node, edges=beside(node.edges)) for node in program.nodes), Node(_IDLE))
    return evolve(scenario, program=evolve(program, nodes=widened, entry=beside(program.entry)))


# Each twin's clause, and how to make it; None where it does not apply. `threads` changes the target instead.
VARIATIONS: dict[Twin, tuple[str, Callable[[Scenario], Scenario | None]]] = {
    "threads": ("same-on-threads", lambda scenario: scenario),
    "durability": ("same-any-durability", _other_durability),
    "nested": ("same-nested", _nested),
    "sibling": ("same-with-idle-sibling", _with_idle_sibling),
    "delta": ("same-with-delta", _swap_delta),
    "stream": ("same-streamed", _other_streams),
}

"""Keeps the search away from variants that are smaller on paper and far slower to run."""

from graphlib import CycleError, TopologicalSorter

from ...spec.program import Program, programs_in, routes_of, subgraph_of
from ...spec.scenario import Scenario


def is_affordable(variant: Scenario, start: Scenario) -> bool:
    """Taking away what ends a loop, or a tight limit, can turn a hundred tasks into a hundred thousand."""
    if not _multiplies(variant.program):
        return True
    return variant.recursion_limit <= start.recursion_limit and _multiplies(start.program)


def _multiplies(program: Program) -> bool:
    """Whether a cycle that only the recursion limit ends has Sends or subgraphs to multiply."""
    programs = list(programs_in(program))
    nodes = [node for each in programs for node in each.nodes]
    fans_out = any(subgraph_of(node) or any(route.sends for route in routes_of(node)) for node in nodes)
    return fans_out and any(map(_is_endless, programs))


def _is_endless(program: Program) -> bool:
    growing = {write.key for node in program.nodes for write in node.writes if write.form != "overwrite"}
    sent_to = {name for node in program.nodes for route in routes_of(node) for name in route.sends}
    order = TopologicalSorter[str]()
    for node in program.nodes:
        routes = [route for route in routes_of(node) if route.while_key not in growing]
        # A task that was sent reads its argument, so its own goto never sees the list grow.
        routes += node.goto if node.name in sent_to else ()
        order.add(node.name, *node.edges, *(name for route in routes for name in (*route.to, *route.sends)))
    try:
        order.prepare()
    except CycleError:
        return True
    return False

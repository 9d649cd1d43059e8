"""Takes nodes and keys out of a program, and mends all that named them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from attrs import evolve

from ...spec.program import (
    END,
    INPUT,
    Handler,
    Join,
    Node,
    Program,
    Route,
    Subgraph,
    program_at,
    routes_of,
    subgraph_of,
)
from ...spec.scenario import Answer, Fork, Invoke, Resume, Update
from ...spec.schedule import Case
from .trees import edit_all, replaced

Rename = Callable[[tuple[str, ...]], tuple[str, ...]]


def with_program(case: Case, program: Program) -> Case:
    """The script loses whatever names the program no longer has."""

    def mend(op: Any) -> Any:
        level = program
        if isinstance(op, Update | Fork):
            # A subgraph that has been hoisted is one node nearer the top.
            while (level := program_at(program, op.within)) is None:
                op = evolve(op, within=op.within[1:])
        nodes, keys = {END, INPUT, *(node.name for node in level.nodes)}, level.kinds()
        if isinstance(op, Invoke | Update):
            op = evolve(op, keys=tuple(key for key in op.keys if key in keys))
        if isinstance(op, Update) and op.beside not in nodes:
            op = evolve(op, beside=None)
        if isinstance(op, Update) and op.as_node is not None and op.as_node not in nodes:
            return evolve(op, as_node=level.nodes[0].name) if level.nodes else op
        if isinstance(op, Resume | Answer):
            update = tuple(key for key in op.update if key in keys)
            return evolve(op, update=update, goto=tuple(name for name in op.goto if name in nodes))
        return (
            evolve(op, update=tuple(key for key in op.update if key in keys)) if isinstance(op, Fork) else op
        )

    scenario = case.scenario
    return evolve(case, scenario=evolve(scenario, program=program, script=tuple(map(mend, scenario.script))))


def at_each_level(program: Program, edit: Callable[[Program], Iterator[Program]]) -> Iterator[Program]:
    yield from edit(program)
    for place, node in enumerate(program.nodes):
        if child := subgraph_of(node):
            for inner in at_each_level(child.program, edit):
                yield evolve(program, nodes=replaced(program.nodes, place, _with_child(node, child, inner)))


def successors(node: Node) -> tuple[str, ...]:
    return distinct((*node.edges, *(name for route in routes_of(node) for name in (*route.to, *route.sends))))


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def without_nodes(program: Program, gone: set[str], *, bridge: bool) -> Program:
    """With `bridge`, what led to a removed node leads to its successors instead."""
    onward = {node.name: successors(node) if bridge else () for node in program.nodes if node.name in gone}
    for join in program.joins if bridge else ():
        if gone.issuperset(join.sources):
            onward[join.sources[0]] += (join.target,)

    def redirect(names: tuple[str, ...]) -> tuple[str, ...]:
        result: list[str] = []
        waiting, visited = list(reversed(names)), set[str]()
        while waiting:
            name = waiting.pop()
            if name not in gone:
                result.append(name)
            elif name not in visited:
                visited.add(name)
                waiting += reversed(onward[name])
        return tuple(result)

    def kept(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in gone)

    nodes = tuple(_redirected(node, redirect) for node in program.nodes if node.name not in gone)
    joins = [Join(kept(join.sources), join.target) for join in program.joins if join.target not in gone]
    return evolve(
        program,
        nodes=nodes,
        entry=distinct(redirect(program.entry)),
        joins=tuple(dict.fromkeys(join for join in joins if join.sources)),
        interrupt_before=kept(program.interrupt_before),
        interrupt_after=kept(program.interrupt_after),
    )


def without_key(program: Program, key: str) -> Program:
    def unwritten(work: Node | Handler) -> Any:
        return evolve(work, writes=tuple(write for write in work.writes if write.key != key))

    def mend(node: Node) -> Node:
        if child := subgraph_of(node):
            inner = without_key(child.program, key) if child.shared else child.program
            commanding = tuple(unwritten(each) if each.to_parent else each for each in inner.nodes)
            node = _with_child(node, child, evolve(inner, nodes=commanding))
        node = evolve(node, watches=tuple(each for each in node.watches if each != key))
        node = evolve(node, handler=node.handler and unwritten(node.handler))
        return node if node.to_parent else unwritten(node)

    keys = tuple(each for each in program.keys if each.name != key)
    return evolve(program, keys=keys, nodes=tuple(map(mend, program.nodes)))


def _with_child(node: Node, child: Subgraph, program: Program) -> Node:
    return evolve(node, does=replaced(node.does, node.does.index(child), evolve(child, program=program)))


def _redirected(node: Node, redirect: Rename) -> Node:
    def route(part: Any) -> Any:
        return (
            evolve(part, to=redirect(part.to), sends=redirect(part.sends))
            if isinstance(part, Route)
            else part
        )

    if child := subgraph_of(node):
        inner = [
            evolve(each, goto=edit_all(each.goto, route)) if each.to_parent else each
            for each in child.program.nodes
        ]
        node = _with_child(node, child, evolve(child.program, nodes=tuple(inner)))
    return evolve(
        node,
        edges=distinct(redirect(node.edges)),
        goto=node.goto if node.to_parent else edit_all(node.goto, route),
        router=edit_all(node.router, route),
        handler=edit_all(node.handler, route),
    )

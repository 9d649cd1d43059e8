"""Simpler programs."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from attrs import evolve, fields
from msgspec.structs import replace

from ...spec.paths import HANDLER, node_of
from ...spec.program import (
    LIST_KINDS,
    Again,
    Ask,
    Call,
    Emit,
    Fail,
    Function,
    Handler,
    Key,
    Node,
    Program,
    Route,
    Sleep,
    Subgraph,
    programs_in,
    subgraph_of,
)
from ...spec.scenario import Answer, Resume
from ...spec.schedule import Case, Label
from .calls import without_op
from .moves import relabel, with_earlier_gates
from .surgery import at_each_level, distinct, successors, with_program, without_key, without_nodes
from .trees import edit_all, edit_one, renamed, replaced, toward_defaults, without_runs

_TRIMMINGS = ("retries", "defer", "cached", "timeout", "sync", "stray_write", "handler")


def strip_nodes(case: Case) -> Iterator[Case]:
    """Take a feature from every node at once."""
    program = case.scenario.program
    for names in (_TRIMMINGS, *((name,) for name in (*_TRIMMINGS, "writes"))):
        plain = {name: getattr(fields(Node), name).default for name in names}
        yield with_program(
            case, edit_all(program, _for(Node, lambda node, plain=plain: evolve(node, **plain)))
        )
    for kinds in ((Emit, Sleep), (Call,), (Again,), (Subgraph, Again), (Ask,), (Fail,)):

        def idle(work: Any, kinds: tuple[type, ...] = kinds) -> Any:
            return evolve(work, does=tuple(action for action in work.does if not isinstance(action, kinds)))

        yield with_program(case, edit_all(program, _for((Node, Handler, Function), idle)))


def drop_nodes(case: Case) -> Iterator[Case]:
    def fewer(program: Program) -> Iterator[Program]:
        names = tuple(node.name for node in program.nodes)
        # Branches that have to keep in step only get shorter together.
        yield without_nodes(program, set(program.entry), bridge=True)
        for kept in without_runs(names):
            yield without_nodes(program, set(names) - set(kept), bridge=False)
            yield without_nodes(program, set(names) - set(kept), bridge=True)

    return _levels(case, fewer)


def drop_keys(case: Case) -> Iterator[Case]:
    return _levels(case, lambda program: (without_key(program, key.name) for key in reversed(program.keys)))


def drop_actions(case: Case) -> Iterator[Case]:
    def fewer(part: Any) -> Iterator[Any]:
        if isinstance(part, Node | Handler | Function):
            yield from (evolve(part, does=does) for does in without_runs(part.does))

    for program in edit_one(case.scenario.program, fewer):
        yield from _or_fewer_calls(with_program(case, program))


def drop_questions(case: Case) -> Iterator[Case]:
    """With a question gone, the later ops only keep their meaning if its answers go too."""
    script = case.scenario.script
    answers = [place for place, op in enumerate(script[:-1]) if isinstance(op, Answer | Resume)]
    for smaller in chain(drop_nodes(case), drop_actions(case)) if answers else ():
        for gone, place in enumerate(answers[:2]):
            smaller = without_op(smaller, place - gone)
            yield smaller


def simplify_fields(case: Case) -> Iterator[Case]:
    return (with_program(case, program) for program in edit_one(case.scenario.program, toward_defaults))


def simplify_keys(case: Case) -> Iterator[Case]:
    """In every graph at once, since a subgraph that shares a key has to agree on its kind."""
    program = case.scenario.program
    for key in dict.fromkeys(key for each in programs_in(program) for key in each.keys):
        for plain in (Key(key.name), Key(key.name, "append")) if key.kind != "last" else ():
            swap = _for(Key, lambda each, key=key, plain=plain: plain if each == key else each)
            yield with_program(case, edit_all(program, swap))


def straighten(case: Case) -> Iterator[Case]:
    """Put plain edges in place of routes, joins, watches and Sends."""
    yield from _levels(case, _with_edges)
    unsent = _for(Route, lambda route: evolve(route, to=distinct(route.to + route.sends), sends=()))
    single = _for(Route, lambda route: evolve(route, sends=distinct(route.sends)))
    program = case.scenario.program
    yield relabel(with_program(case, edit_all(program, unsent)), lambda gate: _reindexed(gate, ""))
    yield relabel(with_program(case, edit_all(program, single)), lambda gate: _reindexed(gate, ":0"))


def hoist_subgraph(case: Case) -> Iterator[Case]:
    for node in case.scenario.program.nodes:
        if child := subgraph_of(node):

            def lifted(gate: Label, name: str = node.name) -> Label | None:
                outer, _, inner = gate.task.partition("|")
                return replace(gate, task=inner) if node_of(outer) == name else None

            yield relabel(with_program(case, child.program), lifted)


def inline(case: Case) -> Iterator[Case]:
    """Have a node do for itself what its function, subgraph or handler did."""

    def flatter(part: Any) -> Iterator[Any]:
        if isinstance(part, Node) and part.handler:
            yield evolve(part, does=part.handler.does, writes=part.handler.writes, handler=None)
        for place, action in enumerate(part.does if isinstance(part, Node | Function) else ()):
            inner = action.functions if isinstance(action, Call) else ()
            for work in action.program.nodes if isinstance(action, Subgraph) else inner:
                yield evolve(
                    part, does=replaced(part.does, place, *work.does), retries=part.retries or work.retries
                )

    for program in edit_one(case.scenario.program, flatter):
        flat = with_program(case, program)
        yield flat
        yield relabel(
            flat, lambda gate: replace(gate, task=gate.task.partition("|")[0].removesuffix(HANDLER))
        )


def plain_names(case: Case) -> Iterator[Case]:
    """Letters for nodes, in the order that their names had, so that like findings read alike."""
    programs = list(programs_in(case.scenario.program))
    nodes = sorted({node.name for program in programs for node in program.nodes})
    keys = [key for program in programs for key in program.keys]
    lists = distinct(key.name for key in keys if key.kind in LIST_KINDS)[:1]
    others = distinct(key.name for key in keys if key.name not in lists)
    # The letters f, g and h are left to functions.
    pairs = ((nodes, "abcdeijklmnopqrs"), (lists, ["log"]), (others, "xyzw"))
    new = {old: name for olds, names in pairs for old, name in zip(olds, names, strict=False)}

    def path(task: str) -> str:
        parts = [segment.partition(":") for segment in task.split("|")]
        return "|".join(new.get(name, name) + colon + rest for name, colon, rest in parts)

    yield relabel(
        evolve(case, scenario=renamed(case.scenario, new)), lambda gate: replace(gate, task=path(gate.task))
    )


def sort_nodes(case: Case) -> Iterator[Case]:
    def in_order(program: Program) -> Program:
        nodes = tuple(sorted(program.nodes, key=lambda node: node.name))
        return evolve(program, nodes=nodes, entry=tuple(sorted(program.entry)))

    yield with_program(case, edit_all(case.scenario.program, _for(Program, in_order)))


def _for(kind: type | tuple[type, ...], edit: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda part: edit(part) if isinstance(part, kind) else part


def _levels(case: Case, edit: Callable[[Program], Iterator[Program]]) -> Iterator[Case]:
    return (with_program(case, program) for program in at_each_level(case.scenario.program, edit))


def _or_fewer_calls(case: Case) -> Iterator[Case]:
    """With a question gone, a fault may belong to an earlier gate or an earlier op."""
    yield from with_earlier_gates(case)
    if any(move.gate.op for move in case.schedule if move.action != "release"):
        yield from with_earlier_gates(relabel(case, lambda gate: replace(gate, op=max(0, gate.op - 1))))


def _reindexed(gate: Label, index: str) -> Label:
    """A top-level Send index, changed."""
    outer, bar, inner = gate.task.partition("|")
    name, _, rest = outer.removesuffix(HANDLER).partition(":")
    suffix = HANDLER if outer.endswith(HANDLER) else ""
    return replace(gate, task=name + index + suffix + bar + inner) if rest.isdigit() else gate


def _with_edges(program: Program) -> Iterator[Program]:
    if program.style != "graph":
        yield _as_state_graph(program)
    for place, node in enumerate(program.nodes):
        if node.router or (node.goto and not node.to_parent):
            plain = evolve(node, edges=successors(node), goto=(), router=None)
            yield evolve(program, nodes=replaced(program.nodes, place, plain))
            yield evolve(program, nodes=replaced(program.nodes, place, evolve(plain, router=node.router)))
        if node.router and not node.to_parent:
            # A Command routes with one moving part fewer.
            commanding = evolve(node, goto=node.goto or node.router.routes, router=None)
            yield evolve(program, nodes=replaced(program.nodes, place, commanding))
    for place, join in enumerate(program.joins):
        nodes = [
            evolve(n, edges=distinct((*n.edges, join.target))) if n.name in join.sources else n
            for n in program.nodes
        ]
        yield evolve(program, nodes=tuple(nodes), joins=replaced(program.joins, place))


def _as_state_graph(program: Program) -> Program:
    def readers(node: Node) -> tuple[str, ...]:
        return tuple(
            each.name for each in program.nodes if any(write.key in each.watches for write in node.writes)
        )

    led_to = {name for node in program.nodes for name in readers(node)}
    nodes = tuple(evolve(node, watches=(), edges=readers(node)) for node in program.nodes)
    return evolve(
        program, nodes=nodes, entry=tuple(n.name for n in nodes if n.name not in led_to), style="graph"
    )

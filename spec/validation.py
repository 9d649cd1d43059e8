"""Which programs and scenarios mean something. The generator and the shrinker stay within these."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from .behaviour import ENTRYPOINT_INPUT, SEND_KEYS
from .errors import BadInput, did_you_mean
from .paths import RESERVED_CHARACTERS
from .program import (
    END,
    LASTING_KINDS,
    LIST_KINDS,
    ONE_WRITE_KINDS,
    REDUCER_KINDS,
    START,
    Action,
    Again,
    Ask,
    Call,
    Fail,
    Handler,
    Node,
    Program,
    Retry,
    Route,
    Sleep,
    Subgraph,
    actions_of,
    count_nodes,
    program_at,
    programs_in,
    subgraph_of,
)
from .scenario import Answer, Fork, Invoke, Op, Resume, Scenario, Update
from .schedule import STRIKES, Schedule

MAX_NODES = 100_000
MAX_NESTING = 16
MAX_STEPS = 1_000_000
MAX_SLEEP = 100
MAX_ATTEMPTS = 8
MAX_OPS = 1_000

# Names that LangGraph keeps for itself, or that behaviours use in a task's input.
_RESERVED_NAMES = {"*", "checkpoint_id", "checkpoint_map", "checkpoint_ns", "configurable", *SEND_KEYS}
_ENDS = {
    **dict.fromkeys((START, "START"), "; the nodes that run first are listed in entry"),
    **dict.fromkeys((END, "END"), "; leave it out, since a run ends when nothing follows"),
}


def validate_scenario(scenario: Scenario) -> None:
    validate_program(scenario.program)
    where, script = "scenario", scenario.script
    _require(1 <= scenario.recursion_limit <= MAX_STEPS, where, f"recursion_limit must be 1 to {MAX_STEPS}")
    _require(
        scenario.max_concurrency is None or scenario.max_concurrency > 0,
        where,
        "max_concurrency must be positive",
    )
    _require(
        bool(script) and _can_come_first(script[0]),
        "script",
        "it must begin with an invoke, or an update of the latest state",
    )
    _require(
        scenario.streams != ("subgraphs",),
        where,
        "the stream option 'subgraphs' needs a stream mode beside it",
    )
    _require_distinct(scenario.streams, "stream mode", where)
    _require_distinct(scenario.spellings, "spelling", where)
    _require(scenario.faults.budget >= 0, "faults", "budget cannot be negative")
    _require(scenario.faults.one_in > 0, "faults", "one_in must be positive")
    _require(len(script) <= MAX_OPS, "script", f"it has more than {MAX_OPS} ops")
    if scenario.saver == "none":
        _require(all(isinstance(op, Invoke) for op in script), "script", "with no saver it can only invoke")
        _require(not needs_saver(scenario.program), where, "interrupts and thread memory need a saver")
    for place, op in enumerate(script):
        _validate_op(op, scenario.program, f"script[{place}]")
    if isinstance(first := script[0], Update):
        lasts = not LASTING_KINDS.isdisjoint(scenario.program.kinds()[key] for key in first.keys)
        _require(lasts, "script[0]", "an update that begins a thread must write a key that lasts")


def validate_program(program: Program) -> None:
    _require(count_nodes(program) <= MAX_NODES, "program", f"it has more than {MAX_NODES} nodes")
    _validate_graph(program, None, "program", 0)


def validate_schedule(schedule: Schedule) -> None:
    for place, move in enumerate(schedule):
        where, gate = f"schedule[{place}]", move.gate
        _require(gate.op >= 0 and gate.nth >= 0, where, "a gate's numbers cannot be negative")
        fits = move.action == "release" or gate.kind in STRIKES[move.action]
        _require(fits, where, f"{move.action!r} cannot strike a {gate.kind!r} gate")


def needs_saver(program: Program) -> bool:
    return any(
        each.interrupt_before
        or each.interrupt_after
        or any(
            isinstance(action, Ask) or (isinstance(action, Subgraph) and action.memory == "thread")
            for node in each.nodes
            for action in actions_of(node)
        )
        for each in programs_in(program)
    )


def routes_of(node: Node) -> Iterator[Route]:
    """The routes that lead to nodes of this node's own graph, a subgraph's parent commands included."""
    if not node.to_parent:
        yield from node.goto
    if node.router:
        yield from node.router.routes
    if node.handler:
        yield from node.handler.goto
    if child := subgraph_of(node):
        yield from (route for inner in child.program.nodes if inner.to_parent for route in inner.goto)


def _can_come_first(op: Op) -> bool:
    return isinstance(op, Invoke) or (
        isinstance(op, Update) and not (op.back or op.within or op.as_node == END)
    )


def _require(holds: bool, where: str, rule: str) -> None:
    if not holds:
        raise BadInput(f"{where}: {rule}")


def _require_known(names: Iterable[str], known: Collection[str], what: str, where: str) -> None:
    for name in names:
        if name not in known:
            hint = _ENDS.get(name) if what == "node" else None
            raise BadInput(f"{where}: there is no {what} {name[:100]!r}{hint or did_you_mean(name, known)}")


def _require_distinct(names: Iterable[str], what: str, where: str) -> None:
    for name, count in Counter(names).items():
        _require(count == 1, where, f"the {what} {name!r} is given {count} times")


def _validate_names(names: list[str], what: str, where: str) -> None:
    _require(bool(names), where, f"it needs at least one {what}")
    _require_distinct(names, what, where)
    for name in names:
        reserved = not name or name.startswith("__") or name in _RESERVED_NAMES or name == ENTRYPOINT_INPUT
        _require(not reserved, where, f"{name!r} is reserved and cannot name a {what}")
        _require(
            set(name).isdisjoint(RESERVED_CHARACTERS), where, f"the {what} name {name!r} contains ':' or '|'"
        )


def _validate_graph(program: Program, parent: Program | None, where: str, depth: int) -> None:
    _require(depth <= MAX_NESTING, "program", f"subgraphs nest more than {MAX_NESTING} deep")
    _validate_names([key.name for key in program.keys], "key", where)
    _validate_names([node.name for node in program.nodes], "node", where)
    names = {node.name for node in program.nodes}
    _require(names.isdisjoint(program.kinds()), where, "a node and a key have the same name")
    _require_known(program.entry, names, "node", f"{where}.entry")
    _require_distinct(program.entry, "node", f"{where}.entry")
    for pauses in (program.interrupt_before, program.interrupt_after):
        _require_known(() if pauses == ("*",) else pauses, names, "node", f"{where}, breakpoints")
    _require_distinct([repr(sorted(j.sources)) + j.target for j in program.joins], "join", where)
    for join in program.joins:
        _require_known((*join.sources, join.target), names, "node", f"{where}.joins")
        _require_distinct(join.sources, "source", f"{where}.joins")
        _require(bool(join.sources), f"{where}.joins", "a join needs a source")
    _validate_style(program, where)
    sent_to = {name for node in program.nodes for route in routes_of(node) for name in route.sends}
    commanders = [node for node in program.nodes if node.to_parent]
    _require(len(commanders) <= 1, where, "only one node may command the parent, or they would race")
    for node in program.nodes:
        place = f"{where}, node {node.name!r}"
        _require_known(node.edges, names, "node", place)
        _require_distinct(node.edges, "edge", place)
        for route in routes_of(node):
            _require_known((*route.to, *route.sends), names, "node", place)
        _validate_node(node, program, parent, node.name in sent_to, place)
        if child := subgraph_of(node):
            _validate_child(child, program, node.name in sent_to, depth, place)
            _validate_graph(child.program, program, f"{place}, subgraph", depth + 1)


def _validate_style(program: Program, where: str) -> None:
    if program.style != "pregel":
        raw = any(key.kind in ("after_finish", "barrier") for key in program.keys)
        _require(
            not raw and not any(node.watches for node in program.nodes),
            where,
            "watches, after_finish and barrier need the style 'pregel'",
        )
    if program.style == "graph":
        _require(bool(program.entry), where, "entry must name the nodes that run first")
        return
    wired = any(
        node.edges or node.handler or node.defer or node.timeout or node.to_parent or any(routes_of(node))
        for node in program.nodes
    ) or any(node.router for node in program.nodes)
    _require(
        not (wired or program.entry or program.joins),
        where,
        "edges, routes, joins, handlers, defer and timeouts need the style 'graph'",
    )
    if program.style == "pregel":
        _require(all(node.watches for node in program.nodes), where, "every node must watch a key")
        for key in program.keys:
            written = key.kind != "barrier" or bool(program.writers_of(key.name))
            _require(written, where, f"nothing writes the barrier {key.name!r}")
        return
    node = program.nodes[0]
    _require(
        len(program.nodes) == 1
        and [key.kind for key in program.keys] == ["last"]
        and [write.form for write in node.writes] == ["token"]
        and not (node.cached or node.stray_write or program.interrupt_before or program.interrupt_after)
        and not program.step_timeout,
        where,
        "an entrypoint is one plain node that writes a token to its one 'last' key",
    )


def _validate_node(node: Node, program: Program, parent: Program | None, sent_to: bool, where: str) -> None:
    kinds = program.kinds()
    _require_known(node.watches, kinds, "key", where)
    _require(
        all(kinds[key] != "untracked" for key in node.watches),
        where,
        "a trigger has to be saved, so it cannot be untracked",
    )
    if node.to_parent:
        _require(parent is not None and parent.style == "graph", where, "to_parent needs a parent graph")
        plain = not (sent_to or node.router or node.cached or node.stray_write or subgraph_of(node))
        _require(plain, where, "to_parent rules out Sends to the node, a router, a cache and a subgraph")
    _validate_writes(node, parent if parent and node.to_parent else program, where)
    if node.handler:
        _validate_writes(node.handler, program, where)
        _require(
            not any(isinstance(action, Subgraph | Call) for action in node.handler.does),
            where,
            "a handler cannot have a subgraph or calls",
        )
    for route in (*node.goto, *routes_of(node)):
        if route.while_key is not None and not node.to_parent:
            _require(kinds.get(route.while_key) in LIST_KINDS, where, "while_key must name a list key")
    _require(not node.router or node.router.fails_one_in >= 0, where, "fails_one_in cannot be negative")
    _validate_actions(node.does, node.retries, node.cached, where)
    _validate_actions(node.handler.does if node.handler else (), (), False, where)
    _require(
        sum(isinstance(action, Subgraph) for action in actions_of(node)) == bool(subgraph_of(node)),
        where,
        "a node may have one subgraph, in its own actions",
    )
    if repeats := sum(isinstance(action, Again) for action in actions_of(node)):
        child = subgraph_of(node)
        follows = child is not None and node.does[node.does.index(child) :].count(Again()) == repeats
        _require(follows, where, "again must follow a subgraph, in the node's own actions")
        _require(
            child is not None and child.memory != "thread" and not child.shared,
            where,
            "a subgraph that is shared or has thread memory cannot run again",
        )
    if node.sync:
        simple = not node.timeout and not any(isinstance(action, Subgraph | Call) for action in node.does)
        _require(simple, where, "a sync node cannot have a timeout, a subgraph or calls")


def _validate_writes(work: Node | Handler, program: Program, where: str) -> None:
    kinds = program.kinds()
    _require_known([write.key for write in work.writes], kinds, "key", where)
    _require_distinct([write.key for write in work.writes], "write to", where)
    for write in work.writes:
        allowed = write.form != "overwrite" or kinds[write.key] in REDUCER_KINDS
        _require(allowed, where, f"{write.key!r} has no reducer to overwrite")


def _validate_actions(
    does: tuple[Action, ...], retries: tuple[Retry, ...], cached: bool, where: str, depth: int = 0
) -> None:
    _require(depth <= MAX_NESTING, where, f"calls nest more than {MAX_NESTING} deep")
    for retry in retries:
        _require(1 <= retry.attempts <= MAX_ATTEMPTS, where, f"attempts must be 1 to {MAX_ATTEMPTS}")
    for action in does:
        _require(
            not cached or not isinstance(action, Call | Subgraph),
            where,
            "cached work cannot have a call or a subgraph",
        )
        if isinstance(action, Sleep):
            _require(0 < action.seconds <= MAX_SLEEP, where, f"a sleep lasts 1 to {MAX_SLEEP} seconds")
        elif isinstance(action, Fail):
            _require(action.one_in > 0, where, "one_in must be positive")
        elif isinstance(action, Call):
            _validate_names(sorted({function.name for function in action.functions}), "function", where)
            for function in action.functions:
                _validate_actions(function.does, function.retries, function.cached, where, depth + 1)


def _validate_child(child: Subgraph, parent: Program, sent_to: bool, depth: int, where: str) -> None:
    program = child.program
    _require(program.style == "graph", where, "a subgraph must have the style 'graph'")
    if child.memory == "none":
        _require(not needs_saver(program), where, "a subgraph without memory cannot interrupt")
    if child.memory == "thread":
        _require(
            depth == 0 and not sent_to,
            where,
            "thread memory needs a top-level node that no Send targets, or its runs would share one thread",
        )
    if child.shared:
        kinds = parent.kinds()
        fits = parent.style == "graph" and all(
            kinds.get(key.name) == key.kind
            for key in program.keys
            if key.kind in LASTING_KINDS or key.name in kinds
        )
        _require(fits, where, "a shared subgraph's keys must be the parent's, and of the same kinds")


def _validate_op(op: Op, program: Program, where: str) -> None:
    if isinstance(op, Update | Fork) and op.within:
        child = program_at(program, op.within)
        _require(child is not None, where, "within must name nodes that each run a subgraph")
        _require(not (isinstance(op, Fork) and op.update), where, "a fork in a subgraph takes no update")
        program = child or program
    writable = [key.name for key in program.keys if key.kind != "barrier"]
    names = [node.name for node in program.nodes]
    if isinstance(op, Invoke | Update):
        _require_known(op.keys, writable, "key", where)
    if isinstance(op, Invoke):
        _require(program.style != "pregel" or bool(op.keys), where, "a raw Pregel program needs input")
    if isinstance(op, Resume | Answer):
        _require_known(op.update, writable, "key", where)
        _require_known(op.goto, names, "node", where)
        _require(program.style == "graph" or not (op.update or op.goto), where, "it needs the style 'graph'")
    if isinstance(op, Fork):
        _require_known(op.update, writable, "key", where)
        _require(program.style == "graph" or not op.update, where, "it needs the style 'graph'")
    if isinstance(op, Update):
        _require(program.style == "graph", where, "it needs the style 'graph'")
        _require_known([op.as_node] if op.as_node is not None else [], [*names, END], "node", where)
        _require(op.as_node != END or not op.keys, where, "an update as END takes no keys")
        if op.beside is not None:
            _require_known([op.beside], names, "node", where)
            _require(op.as_node not in (None, END, op.beside), where, "beside needs another node as as_node")
            merges = ONE_WRITE_KINDS.isdisjoint(program.kinds()[key] for key in op.keys)
            _require(merges, where, "two nodes cannot both write a key that takes one write")
    if isinstance(op, Update | Fork):
        _require(op.back >= 0, where, "back cannot be negative")

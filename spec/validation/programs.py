"""The rules for graphs, their nodes and their subgraphs."""

from ..behaviour import SEND_KEYS
from ..paths import RESERVED_CHARACTERS
from ..program import (
    LASTING_KINDS,
    LIST_KINDS,
    REDUCER_KINDS,
    Action,
    Again,
    Call,
    Fail,
    Handler,
    Node,
    Program,
    Retry,
    Sleep,
    Subgraph,
    actions_of,
    count_nodes,
    needs_saver,
    routes_of,
    subgraph_of,
)
from .limits import MAX_ATTEMPTS, MAX_NESTING, MAX_NODES, MAX_SLEEP
from .rules import require, require_distinct, require_known

# Names that LangGraph keeps for itself, or that behaviours use in a task's input.
_RESERVED_NAMES = {"*", "checkpoint_id", "checkpoint_map", "checkpoint_ns", "configurable", *SEND_KEYS}


def validate_program(program: Program) -> None:
    require(count_nodes(program) <= MAX_NODES, "program", f"it has more than {MAX_NODES} nodes")
    _validate_graph(program, None, "program", 0, under_send=False)


def _validate_names(names: list[str], what: str, where: str) -> None:
    require(bool(names), where, f"it needs at least one {what}")
    require_distinct(names, what, where)
    for name in names:
        reserved = not name or name.startswith("__") or name in _RESERVED_NAMES
        require(not reserved, where, f"{name!r} is reserved and cannot name a {what}")
        require(
            set(name).isdisjoint(RESERVED_CHARACTERS), where, f"the {what} name {name!r} contains ':' or '|'"
        )


def _validate_graph(
    program: Program, parent: Program | None, where: str, depth: int, *, under_send: bool
) -> None:
    require(depth <= MAX_NESTING, "program", f"subgraphs nest more than {MAX_NESTING} deep")
    _validate_names([key.name for key in program.keys], "key", where)
    _validate_names([node.name for node in program.nodes], "node", where)
    names = {node.name for node in program.nodes}
    require(names.isdisjoint(program.kinds()), where, "a node and a key have the same name")
    require_known(program.entry, names, "node", f"{where}.entry")
    require_distinct(program.entry, "node", f"{where}.entry")
    for pauses in (program.interrupt_before, program.interrupt_after):
        require_known(() if pauses == ("*",) else pauses, names, "node", f"{where}, breakpoints")
    require_distinct([repr(sorted(j.sources)) + j.target for j in program.joins], "join", where)
    for join in program.joins:
        require_known((*join.sources, join.target), names, "node", f"{where}.joins")
        require_distinct(join.sources, "source", f"{where}.joins")
        require(bool(join.sources), f"{where}.joins", "a join needs a source")
    _validate_style(program, where)
    sent_to = {name for node in program.nodes for route in routes_of(node) for name in route.sends}
    commanders = [node for node in program.nodes if node.to_parent]
    require(len(commanders) <= 1, where, "only one node may command the parent, or they would race")
    for node in program.nodes:
        place = f"{where}, node {node.name!r}"
        require_known(node.edges, names, "node", place)
        require_distinct(node.edges, "edge", place)
        for route in routes_of(node):
            require_known((*route.to, *route.sends), names, "node", place)
        _validate_node(node, program, parent, node.name in sent_to, place)
        if child := subgraph_of(node):
            fans_out = under_send or node.name in sent_to
            _validate_child(child, program, fans_out, place)
            _validate_graph(child.program, program, f"{place}, subgraph", depth + 1, under_send=fans_out)


def _validate_style(program: Program, where: str) -> None:
    if program.style != "pregel":
        raw = any(key.kind in ("after_finish", "barrier") for key in program.keys)
        require(
            not raw and not any(node.watches for node in program.nodes),
            where,
            "watches, after_finish and barrier need the style 'pregel'",
        )
    if program.style == "graph":
        require(bool(program.entry), where, "entry must name the nodes that run first")
        return
    wired = any(
        node.edges or node.handler or node.defer or node.timeout or node.to_parent or any(routes_of(node))
        for node in program.nodes
    ) or any(node.router for node in program.nodes)
    require(
        not (wired or program.entry or program.joins),
        where,
        "edges, routes, joins, handlers, defer and timeouts need the style 'graph'",
    )
    if program.style == "pregel":
        require(all(node.watches for node in program.nodes), where, "every node must watch a key")
        for key in program.keys:
            written = key.kind != "barrier" or bool(program.writers_of(key.name))
            require(written, where, f"nothing writes the barrier {key.name!r}")
        return
    node = program.nodes[0]
    require(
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
    require_known(node.watches, kinds, "key", where)
    require(
        all(kinds[key] != "untracked" for key in node.watches),
        where,
        "a trigger has to be saved, so it cannot be untracked",
    )
    if node.to_parent:
        require(parent is not None and parent.style == "graph", where, "to_parent needs a parent graph")
        plain = not (sent_to or node.router or node.cached or node.stray_write or subgraph_of(node))
        require(plain, where, "to_parent rules out Sends to the node, a router, a cache and a subgraph")
    _validate_writes(node, parent if parent and node.to_parent else program, where)
    if node.handler:
        _validate_writes(node.handler, program, where)
        require(
            not any(isinstance(action, Subgraph | Call) for action in node.handler.does),
            where,
            "a handler cannot have a subgraph or calls",
        )
    for route in (*node.goto, *routes_of(node)):
        if route.while_key is not None and not node.to_parent:
            require(kinds.get(route.while_key) in LIST_KINDS, where, "while_key must name a list key")
    require(not node.router or node.router.fails_one_in >= 0, where, "fails_one_in cannot be negative")
    _validate_actions(node.does, node.retries, node.cached, where)
    _validate_actions(node.handler.does if node.handler else (), (), False, where)
    require(
        sum(isinstance(action, Subgraph) for action in actions_of(node)) == bool(subgraph_of(node)),
        where,
        "a node may have one subgraph, in its own actions",
    )
    if repeats := sum(isinstance(action, Again) for action in actions_of(node)):
        child = subgraph_of(node)
        follows = child is not None and node.does[node.does.index(child) :].count(Again()) == repeats
        require(follows, where, "again must follow a subgraph, in the node's own actions")
        require(child is not None and not child.shared, where, "a subgraph that is shared cannot run again")
    if node.sync:
        simple = not node.timeout and not any(isinstance(action, Subgraph | Call) for action in node.does)
        require(simple, where, "a sync node cannot have a timeout, a subgraph or calls")


def _validate_writes(work: Node | Handler, program: Program, where: str) -> None:
    kinds = program.kinds()
    require_known([write.key for write in work.writes], kinds, "key", where)
    require_distinct([write.key for write in work.writes], "write to", where)
    for write in work.writes:
        allowed = write.form != "overwrite" or kinds[write.key] in REDUCER_KINDS
        require(allowed, where, f"{write.key!r} has no reducer to overwrite")


def _validate_actions(
    does: tuple[Action, ...], retries: tuple[Retry, ...], cached: bool, where: str, depth: int = 0
) -> None:
    require(depth <= MAX_NESTING, where, f"calls nest more than {MAX_NESTING} deep")
    for retry in retries:
        require(1 <= retry.attempts <= MAX_ATTEMPTS, where, f"attempts must be 1 to {MAX_ATTEMPTS}")
    for action in does:
        require(
            not cached or not isinstance(action, Call | Subgraph),
            where,
            "cached work cannot have a call or a subgraph",
        )
        if isinstance(action, Sleep):
            require(0 < action.seconds <= MAX_SLEEP, where, f"a sleep lasts 1 to {MAX_SLEEP} seconds")
        elif isinstance(action, Fail):
            require(action.one_in > 0, where, "one_in must be positive")
        elif isinstance(action, Call):
            _validate_names(sorted({function.name for function in action.functions}), "function", where)
            for function in action.functions:
                _validate_actions(function.does, function.retries, function.cached, where, depth + 1)


def _validate_child(child: Subgraph, parent: Program, fans_out: bool, where: str) -> None:
    program = child.program
    require(program.style == "graph", where, "a subgraph must have the style 'graph'")
    if child.memory == "none":
        require(not needs_saver(program), where, "a subgraph without memory cannot interrupt")
    if child.memory == "thread":
        require(
            not fans_out,
            where,
            "thread memory rules out Sends to its node or one above, whose tasks would share one thread",
        )
    if child.shared:
        kinds = parent.kinds()
        fits = parent.style == "graph" and all(
            kinds.get(key.name) == key.kind
            for key in program.keys
            if key.kind in LASTING_KINDS or key.name in kinds
        )
        require(fits, where, "a shared subgraph's keys must be the parent's, and of the same kinds")

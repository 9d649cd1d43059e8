"""Generated programs: mostly small, with a tail of wide and long ones."""

from attrs import evolve

from ...spec.program import (
    REDUCER_KINDS,
    Action,
    Again,
    Call,
    Fail,
    Handler,
    Key,
    KeyKind,
    Node,
    Program,
    Route,
    Router,
    Subgraph,
    Write,
    subgraph_of,
)
from ..choices import Choices
from .bodies import Draft, generate_actions, generate_cached, generate_retries, generate_writes, insert
from .wiring import Exits, generate_wiring

_PLAIN_NAMES = [*"abcdeijklmnopqrstuvw", *(f"n{number}" for number in range(1, 13))]
# Their order by code point differs from their order by eye, by locale and by UTF-16 unit.
_ODD_NAMES = [
    "B",
    "a",
    "_z",
    "Z9",
    "n1",
    "n10",
    "n9",
    "été",
    "节点",
    "ｚ",
    "😀",
    "to do",
    "x.y",
    "it's",
    "<b>",
    "0",
]
_PLAIN_KEYS = ["log", "x", "y", "z"]
_ODD_KEYS = ["журнал", "some key", "X", "k.1"]
_OTHER_KINDS: tuple[KeyKind, ...] = ("fold", "delta", "ephemeral", "any", "topic", "accumulate", "untracked")
_RAW_KINDS: tuple[KeyKind, ...] = ("after_finish", "barrier")
_NEEDS_SAVER = frozenset({"ask", "interrupt-before", "interrupt-after", "inner-thread-memory"})
_MAX_DEPTH = 2


def generate_program(choices: Choices, on: frozenset[str]) -> Program:
    if "entrypoint" in on:
        return _entrypoint(choices, on)
    if "pregel" in on:
        return _raw_program(choices, on)
    return _state_graph(choices, on, _keys(choices, on, _OTHER_KINDS), 0)


def _keys(choices: Choices, on: frozenset[str], kinds: tuple[KeyKind, ...]) -> tuple[Key, ...]:
    """The first key is always a list, for loops to count."""
    names = _ODD_KEYS if "odd-names" in on else _PLAIN_KEYS
    enabled: list[KeyKind] = [kind for kind in kinds if kind in on]
    others: list[KeyKind] = choices.sample([*enabled, "last"], choices.between(min(1, len(enabled)), 3))
    log = Key(names[0], "delta" if "delta" in on and choices.chance(0.5) else "append")
    return log, *(Key(name, kind) for name, kind in zip(names[1:], others, strict=False))


def _names(choices: Choices, on: frozenset[str], count: int) -> list[str]:
    odd = "odd-names" in on and count <= len(_ODD_NAMES)
    # Shuffled, so that the order of names says nothing of the order of steps.
    return choices.sample(_ODD_NAMES if odd else _PLAIN_NAMES[:count], count)


def _state_graph(choices: Choices, on: frozenset[str], keys: tuple[Key, ...], depth: int) -> Program:
    shape, count = "small", choices.pick((1, 1, 2, 2, 3) if depth else (1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5))
    if not depth and choices.chance(0.008):
        shape, count = choices.pick(("wide", "long")), choices.between(7, 30)
    if not depth:
        count = max(
            count, choices.pick((3, 3, 4)) if "join" in on else 2 if "send" in on or "conflicts" in on else 1
        )
    names = _names(choices, on, count)
    wiring = generate_wiring(choices, on, names, shape, keys[0].name)
    nesting = (
        choices.sample(names, choices.pick((1, 1, 1, 2))) if "subgraph" in on and depth < _MAX_DEPTH else []
    )
    taken: set[str] = set()
    nodes: list[Node] = []
    for place, name in enumerate(names):
        exits, later = wiring.exits[name], names[place + 1 :]
        actions = generate_actions(choices, on, call_depth=2 - depth)
        if name in nesting and (not depth or "inner-thread-memory" in on or choices.chance(0.25)):
            insert(choices, actions, child := _subgraph(choices, on, keys, later, exits, depth))
            may_repeat = not child.shared and (child.memory != "thread" or "inner-thread-memory" in on)
            if "subgraph-twice" in on and may_repeat and not depth:
                actions.append(Again())
        draft = _draft(choices, on, keys, taken, exits, actions)
        _add_failure_handling(choices, on, keys, later, draft, actions)
        nodes.append(_node(choices, on, name, draft, actions))
    return Program(
        keys,
        tuple(nodes),
        tuple(wiring.entry),
        tuple(wiring.joins),
        *_breakpoints(choices, on, names),
        step_timeout="step-timeout" in on and choices.chance(0.7),
    )


def _draft(
    choices: Choices,
    on: frozenset[str],
    keys: tuple[Key, ...],
    taken: set[str],
    exits: Exits,
    actions: list[Action],
) -> Draft:
    writes = generate_writes(choices, on, keys, taken, repeated=exits.copies > 1)
    if exits.loops:
        writes = (Write(keys[0].name), *(write for write in writes if write.key != keys[0].name))
    draft: Draft = {"writes": writes, "edges": tuple(exits.edges), "goto": tuple(exits.goto)}
    if exits.router:
        draft["router"] = Router(tuple(exits.router))
    if "defer" in on and choices.chance(0.4):
        draft["defer"] = True
    if "node-timeout" in on and choices.chance(0.5):
        draft["timeout"] = True
    elif "sync-node" in on and not any(isinstance(action, Call | Subgraph) for action in actions):
        draft["sync"] = choices.chance(0.5)
    return draft


def _add_failure_handling(
    choices: Choices,
    on: frozenset[str],
    keys: tuple[Key, ...],
    later: list[str],
    draft: Draft,
    actions: list[Action],
) -> None:
    handled = "handler" in on and choices.chance(0.45)
    if handled:
        does = generate_actions(choices, on, call_depth=0) if choices.chance(0.3) else []
        goto = (Route(to=(choices.pick(later),)),) if later and "goto" in on and choices.chance(0.6) else ()
        draft["handler"] = Handler(
            tuple(does), generate_writes(choices, on, keys, set(), repeated=True), goto
        )
    if (handled and choices.chance(0.6)) or ("planned-failure" in on and choices.chance(0.08)):
        one_in = choices.pick((1, 1, 2))
        if "router" in draft and choices.chance(0.3):
            draft["router"] = evolve(draft["router"], fails_one_in=one_in)
        else:
            insert(choices, actions, Fail(one_in))


def _node(choices: Choices, on: frozenset[str], name: str, draft: Draft, actions: list[Action]) -> Node:
    return Node(
        name,
        tuple(actions),
        retries=generate_retries(choices, on),
        cached=generate_cached(choices, on, actions),
        stray_write="stray-write" in on and choices.chance(0.2),
        **draft,
    )


def _breakpoints(choices: Choices, on: frozenset[str], names: list[str]) -> list[tuple[str, ...]]:
    return [
        () if feature not in on else ("*",) if choices.chance(0.15) else choices.some(names, 0.35)
        for feature in ("interrupt-before", "interrupt-after")
    ]


def _subgraph(
    choices: Choices, on: frozenset[str], keys: tuple[Key, ...], later: list[str], exits: Exits, depth: int
) -> Subgraph:
    memory = "task"
    if exits.sent_to:
        on -= {"thread-memory", "inner-thread-memory"}
    may_remember = "inner-thread-memory" in on if depth else "thread-memory" in on
    if "no-memory" in on and choices.chance(0.5):
        memory, on = "none", on - _NEEDS_SAVER
    elif may_remember and choices.chance(0.7):
        memory = "thread"
    # A shared list doubles each time it passes through the child, so cycles and nesting are kept from it.
    shared = "shared-subgraph" in on and not depth and on.isdisjoint(("loop", "tight-limit"))
    own_keys = (
        tuple(k for k in keys if k.kind in REDUCER_KINDS) if shared else _keys(choices, on, _OTHER_KINDS)
    )
    program = _state_graph(choices, on, own_keys, depth + 1)
    if "to-parent" in on and choices.chance(0.7):
        program = _command_parent(choices, on, program, keys, later)
    return Subgraph(program, memory, shared)


def _command_parent(
    choices: Choices, on: frozenset[str], child: Program, keys: tuple[Key, ...], later: list[str]
) -> Program:
    routes = [route for node in child.nodes for route in (*node.goto, *(node.router or Router()).routes)]
    sent_to = {name for route in routes for name in route.sends}
    eligible = [node for node in child.nodes if node.name not in sent_to and not subgraph_of(node)]
    if not eligible:
        return child
    chosen = choices.pick(eligible)
    commander = evolve(
        chosen,
        to_parent=True,
        writes=generate_writes(choices, on, keys, set(), repeated=True),
        goto=(Route(to=(choices.pick(later),)),) if later and choices.chance(0.7) else (),
        router=None,
        cached=False,
        stray_write=False,
    )
    return evolve(child, nodes=tuple(commander if node is chosen else node for node in child.nodes))


def _raw_program(choices: Choices, on: frozenset[str]) -> Program:
    """Nodes subscribe to the state's own keys, so versions and every channel kind decide what runs."""
    names = _names(choices, on, choices.between(1, 4))
    source = Key("input", choices.pick(("last", "ephemeral") if "ephemeral" in on else ("last",)))
    keys = _keys(choices, on, _OTHER_KINDS + _RAW_KINDS)
    taken: set[str] = set()
    written: list[str] = []
    nodes: list[Node] = []
    for name in names:
        triggers = [key.name for key in keys if key.name in written and key.kind != "untracked"]
        watches = tuple(choices.sample(triggers, choices.between(1, 2))) if choices.chance(0.7) else ()
        writes = generate_writes(choices, on, keys, taken)
        if "tight-limit" not in on:
            writes = tuple(write for write in writes if write.key not in watches)
        written += [write.key for write in writes if write.key not in written]
        draft: Draft = {"writes": writes, "watches": watches or (source.name,)}
        nodes.append(_node(choices, on, name, draft, generate_actions(choices, on, call_depth=1)))
    used = tuple(key for key in keys if key.name in written)
    before, after = _breakpoints(choices, on, names)
    return Program(
        (source, *used), tuple(nodes), interrupt_before=before, interrupt_after=after, style="pregel"
    )


def _entrypoint(choices: Choices, on: frozenset[str]) -> Program:
    actions = generate_actions(choices, on, call_depth=2) + generate_actions(choices, on, call_depth=2)
    key = Key("x")
    if "subgraph" in on:
        plain = on - {"shared-subgraph", "to-parent"}
        insert(choices, actions, _subgraph(choices, plain, (key,), [], Exits(), 0))
    node = Node("main", tuple(actions), (Write(key.name),), retries=generate_retries(choices, on))
    return Program((key,), (node,), style="entrypoint")

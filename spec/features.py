"""Features: what the generator switches on and off, a target supports, and a cause depends on."""

from collections.abc import Iterable, Iterator

from .program import (
    END,
    INPUT,
    Action,
    Again,
    Ask,
    Call,
    Emit,
    Fail,
    Node,
    Program,
    Sleep,
    Subgraph,
    actions_of,
    programs_in,
    routes_of,
    subgraph_of,
)
from .scenario import Answer, Evict, Fork, Invoke, Op, ReadHistory, Resume, Scenario, Update
from .schedule import Move

FEATURES: dict[str, str] = {
    # State.
    "fold": "a reducer with no empty value",
    "delta": "a DeltaChannel",
    "ephemeral": "an EphemeralValue",
    "any": "an AnyValue",
    "topic": "a Topic",
    "accumulate": "an accumulating Topic",
    "untracked": "an UntrackedValue",
    "after_finish": "a LastValueAfterFinish key",
    "barrier": "a barrier key",
    "overwrite": "an Overwrite",
    "constant": "a write of the same value each time",
    "stray-write": "a write to an unknown channel",
    # Graphs.
    "router": "a router",
    "goto": "a node's Command(goto)",
    "send": "a Send",
    "send-state": "a Send that carries the state",
    "join": "a join",
    "loop": "a loop",
    "defer": "a deferred node",
    "pregel": "a raw Pregel graph",
    "entrypoint": "a functional entrypoint",
    "interrupt-before": "a breakpoint before a node",
    "interrupt-after": "a breakpoint after a node",
    "step-timeout": "a step timeout",
    # Nodes.
    "ask": "an interrupt",
    "emit": "a custom stream write",
    "sleep": "a sleep",
    "planned-failure": "a node or router that always fails",
    "call": "a functional task",
    "subgraph": "a subgraph",
    "shared-subgraph": "a subgraph that shares the state",
    "subgraph-twice": "a node that runs its subgraph twice",
    "thread-memory": "a subgraph with checkpointer=True",
    "inner-thread-memory": "checkpointer=True in a subgraph's subgraph, or in one that is run twice",
    "no-memory": "a subgraph with checkpointer=False",
    "to-parent": "a Command.PARENT",
    "retry": "a retry policy",
    "retry-list": "several retry policies for one task",
    "handler": "an error handler",
    "cache": "a cache",
    "node-timeout": "a node timeout",
    "sync-node": "a sync node",
    # The caller.
    "new-input": "a second input",
    "bare-answer": "an answer without an id",
    "partial-answer": "answers to only some questions",
    "repeated-answer": "an answer sent twice",
    "falsy-answer": "an answer that is not text",
    "command-update": "a resume with an update",
    "command-goto": "a resume with a goto",
    "checkpoint-id": "a resume by checkpoint id",
    "update-state": "update_state",
    "close-step": "update_state as END",
    "input-update": "update_state as the input",
    "time-travel": "a fork from a stored checkpoint",
    "within-subgraph": "a fork or an update inside a subgraph",
    "bulk-update": "an update as two nodes at once",
    "seeded-thread": "an update of a thread that has not run",
    "history": "a read of the history",
    "evict": "a cache eviction",
    # How it is run.
    "saver": "a checkpointer",
    "slow-saver": "saves that complete later",
    "durability-sync": "durability 'sync'",
    "durability-exit": "durability 'exit'",
    "max-concurrency": "a worker limit",
    "stream-values": "the values stream",
    "stream-updates": "the updates stream",
    "stream-custom": "the custom stream",
    "stream-tasks": "the tasks stream",
    "stream-checkpoints": "the checkpoints stream",
    "stream-subgraphs": "streaming from subgraphs",
    # How it is said.
    "null-checkpoint-id": "a checkpoint id of None",
    "partial-config": "a subgraph that is given a partial config",
    "events": "streaming through astream_events",
    "bare-mode": "a stream mode that is given as a string",
    "mode-tuple": "a stream mode that is given in a tuple",
    "bound-config": "settings that are bound with with_config",
    "not-required": "keys that are annotated NotRequired",
    "json-overwrite": "an Overwrite that has been through JSON",
    "keyword-arguments": "keyword arguments to a functional task",
    "sourceless": "a node that has no source file",
    "migration": "a key that changes between a reducer and a DeltaChannel",
    "cancel-reason": "a reason for cancelling",
    "preemption": "threads that are preempted",
    # Faults.
    "fail": "an injected failure",
    "abort": "a node that raises CancelledError",
    "cancel": "a cancelled call",
    "drain": "a drain",
    "stall": "a stall until a timeout",
    "crash": "a crash",
    "reject": "a failed saver call",
    "lose_ack": "a saver call that fails after taking effect",
}

_ACTIONS: dict[type[Action], str] = {
    Ask: "ask",
    Emit: "emit",
    Sleep: "sleep",
    Fail: "planned-failure",
    Call: "call",
    Subgraph: "subgraph",
    Again: "subgraph-twice",
}


def features_of(scenario: Scenario, moves: Iterable[Move] = ()) -> frozenset[str]:
    """What this scenario uses, when run with these moves."""
    used = {feature for program in programs_in(scenario.program) for feature in _of_program(program)}
    for place, op in enumerate(scenario.script):
        used.update(_of_op(op, place))
    used.update(f"stream-{mode}" for mode in scenario.streams)
    used.update(scenario.spellings)
    used.update(move.action for move in moves)
    used.add(f"durability-{scenario.durability}")
    used.update(
        _those(
            ("saver", scenario.saver != "none"),
            ("slow-saver", scenario.saver == "slow"),
            ("max-concurrency", scenario.max_concurrency),
            ("inner-thread-memory", "thread-memory" in used and _remembers_within(scenario.program)),
        )
    )
    return frozenset(used.intersection(FEATURES))


def _those(*features: tuple[str, object]) -> Iterator[str]:
    return (feature for feature, used in features if used)


def _remembers_within(program: Program) -> bool:
    return any(
        (each is not program or Again() in node.does)
        and (child := subgraph_of(node))
        and child.memory == "thread"
        for each in programs_in(program)
        for node in each.nodes
    )


def _of_program(program: Program) -> Iterator[str]:
    yield program.style
    yield from (key.kind for key in program.keys)
    yield from _those(
        ("join", program.joins),
        ("interrupt-before", program.interrupt_before),
        ("interrupt-after", program.interrupt_after),
        ("step-timeout", program.step_timeout),
    )
    for node in program.nodes:
        yield from _of_node(node)


def _of_node(node: Node) -> Iterator[str]:
    yield from (write.form for write in (*node.writes, *(node.handler.writes if node.handler else ())))
    for route in routes_of(node):
        yield from _those(
            ("send", route.sends),
            ("send-state", route.sends and route.sends_state),
            ("loop", route.while_key),
        )
    yield from _those(
        ("router", node.router),
        ("planned-failure", node.router and node.router.fails_one_in),
        ("goto", node.goto or (node.handler and node.handler.goto)),
        ("handler", node.handler),
        ("retry", node.retries),
        ("retry-list", node.retries[1:]),
        ("defer", node.defer),
        ("cache", node.cached),
        ("node-timeout", node.timeout),
        ("sync-node", node.sync),
        ("stray-write", node.stray_write),
        ("to-parent", node.to_parent),
    )
    for action in actions_of(node):
        yield _ACTIONS[type(action)]
        if isinstance(action, Call):
            for function in action.functions:
                yield from _those(("retry", function.retries), ("retry-list", function.retries[1:]))
                yield from _those(("cache", function.cached))
        elif isinstance(action, Subgraph):
            yield from _those(
                ("shared-subgraph", action.shared),
                ("thread-memory", action.memory == "thread"),
                ("no-memory", action.memory == "none"),
            )


def _of_op(op: Op, place: int) -> Iterator[str]:
    if isinstance(op, Resume | Answer):
        yield from _those(("command-update", op.update), ("command-goto", op.goto))
    if isinstance(op, Fork):
        yield from _those(("command-update", op.update))
    if isinstance(op, Answer):
        yield from _those(
            ("bare-answer", op.bare),
            ("partial-answer", op.only),
            ("repeated-answer", op.repeat),
            ("falsy-answer", op.form != "text"),
            ("checkpoint-id", op.name_checkpoint),
        )
    if isinstance(op, Update):
        yield from _those(("update-state", True), ("close-step", op.as_node == END), ("time-travel", op.back))
        yield from _those(("bulk-update", op.beside), ("seeded-thread", not place))
        yield from _those(("input-update", op.as_node == INPUT))
    yield from _those(
        ("new-input", place and isinstance(op, Invoke)),
        ("time-travel", isinstance(op, Fork)),
        ("within-subgraph", isinstance(op, Update | Fork) and op.within),
        ("history", isinstance(op, ReadHistory)),
        ("evict", isinstance(op, Evict)),
    )

"""The rules for a caller's script, a run's options and a schedule."""

from ..program import (
    END,
    INPUT,
    LASTING_KINDS,
    ONE_WRITE_KINDS,
    Program,
    needs_saver,
    program_at,
)
from ..scenario import Answer, Fork, Invoke, Op, Resume, Scenario, Update
from ..schedule import STRIKES, Schedule
from .limits import MAX_OPS, MAX_STEPS
from .programs import validate_program
from .rules import require, require_distinct, require_known


def validate_scenario(scenario: Scenario) -> None:
    validate_program(scenario.program)
    where, script = "scenario", scenario.script
    require(1 <= scenario.recursion_limit <= MAX_STEPS, where, f"recursion_limit must be 1 to {MAX_STEPS}")
    require(
        scenario.max_concurrency is None or scenario.max_concurrency > 0,
        where,
        "max_concurrency must be positive",
    )
    require(
        bool(script) and _can_come_first(script[0]),
        "script",
        "it must begin with an invoke, or an update of the latest state",
    )
    require(
        scenario.streams != ("subgraphs",),
        where,
        "the stream option 'subgraphs' needs a stream mode beside it",
    )
    require_distinct(scenario.streams, "stream mode", where)
    require_distinct(scenario.spellings, "spelling", where)
    require(
        not {"bare-mode", "mode-tuple"}.issubset(scenario.spellings),
        where,
        "the spellings 'bare-mode' and 'mode-tuple' rule each other out",
    )
    require(scenario.faults.budget >= 0, "faults", "budget cannot be negative")
    require(scenario.faults.one_in > 0, "faults", "one_in must be positive")
    require(len(script) <= MAX_OPS, "script", f"it has more than {MAX_OPS} ops")
    if scenario.saver == "none":
        require(all(isinstance(op, Invoke) for op in script), "script", "with no saver it can only invoke")
        require(not needs_saver(scenario.program), where, "interrupts and thread memory need a saver")
    for place, op in enumerate(script):
        _validate_op(op, scenario.program, f"script[{place}]")
    if isinstance(first := script[0], Update):
        lasts = not LASTING_KINDS.isdisjoint(scenario.program.kinds()[key] for key in first.keys)
        require(lasts, "script[0]", "an update that begins a thread must write a key that lasts")


def validate_schedule(schedule: Schedule) -> None:
    for place, move in enumerate(schedule):
        where, gate = f"schedule[{place}]", move.gate
        require(gate.op >= 0 and gate.nth >= 0, where, "a gate's numbers cannot be negative")
        fits = move.action == "release" or gate.kind in STRIKES[move.action]
        require(fits, where, f"{move.action!r} cannot strike a {gate.kind!r} gate")


def _can_come_first(op: Op) -> bool:
    return isinstance(op, Invoke) or (
        isinstance(op, Update) and not (op.back or op.within or op.as_node == END)
    )


def _validate_op(op: Op, program: Program, where: str) -> None:
    if isinstance(op, Update | Fork) and op.within:
        child = program_at(program, op.within)
        require(child is not None, where, "within must name nodes that each run a subgraph")
        require(not (isinstance(op, Fork) and op.update), where, "a fork in a subgraph takes no update")
        program = child or program
    writable = [key.name for key in program.keys if key.kind != "barrier"]
    names = [node.name for node in program.nodes]
    if isinstance(op, Invoke | Update):
        require_known(op.keys, writable, "key", where)
    if isinstance(op, Invoke):
        require(program.style != "pregel" or bool(op.keys), where, "a raw Pregel program needs input")
    if isinstance(op, Resume | Answer):
        require_known(op.update, writable, "key", where)
        require_known(op.goto, names, "node", where)
        require(program.style == "graph" or not (op.update or op.goto), where, "it needs the style 'graph'")
    if isinstance(op, Fork):
        require_known(op.update, writable, "key", where)
        require(program.style == "graph" or not op.update, where, "it needs the style 'graph'")
    if isinstance(op, Update):
        if op.as_node == INPUT:
            require(program.style != "entrypoint", where, "it needs the style 'graph' or 'pregel'")
            require(bool(op.keys), where, "an update as the input needs keys")
            require(not op.within, where, "a subgraph takes its input from its node, and not from an update")
        else:
            require(program.style == "graph", where, "it needs the style 'graph'")
            require_known([op.as_node] if op.as_node is not None else [], [*names, END], "node", where)
        require(op.as_node != END or not op.keys, where, "an update as END takes no keys")
        if op.beside is not None:
            require_known([op.beside], names, "node", where)
            require(
                op.as_node not in (None, END, INPUT, op.beside), where, "beside needs another node as as_node"
            )
            merges = ONE_WRITE_KINDS.isdisjoint(program.kinds()[key] for key in op.keys)
            require(merges, where, "two nodes cannot both write a key that takes one write")
    if isinstance(op, Update | Fork):
        require(op.back >= 0, where, "back cannot be negative")

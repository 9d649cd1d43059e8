"""Shorthand for writing cases. Names are given in one string, with spaces between them."""

from typing import Any, Literal

from ...spec.program import Action, Call, Function, Join, Key, KeyKind, Node, Program, Route, Router, Write
from ...spec.scenario import Fault, Invoke, Op, Scenario
from ...spec.schedule import Case, GateKind, Label, Move


def node(name: str, *does: Action, to: str = "", writes: str = "log", **fields: Any) -> Node:
    """`writes="log!"` is an Overwrite of `log`."""
    written = [Write(key.rstrip("!"), "overwrite" if "!" in key else "token") for key in writes.split()]
    return Node(name, does, tuple(written), tuple(to.split()), **fields)


def calls(*names: str) -> Call:
    return Call(tuple(map(Function, names)))


def route(to: str = "", *, sends: str = "", until: int = 0) -> Router:
    """With `until`, the route is taken while `log` has fewer items than that."""
    return Router((Route(tuple(to.split()), tuple(sends.split()), "log" if until else None, until),))


def graph(
    entry: str, *nodes: Node, join: str = "", before: str = "", after: str = "", **kinds: KeyKind
) -> Program:
    """It has the list `log`, and any keys named. `join="a b c"` runs c once a and b have run."""
    keys = tuple(Key(name, kind) for name, kind in ({"log": "append"} | kinds).items())  # pyright: ignore[reportArgumentType]
    joins = (Join(tuple(join.split()[:-1]), join.split()[-1]),) if join else ()
    return Program(keys, nodes, tuple(entry.split()), joins, tuple(before.split()), tuple(after.split()))


def move(
    action: Literal["release", Fault],
    task: str,
    kind: GateKind = "node",
    *,
    op: int = 0,
    nth: int = 0,
    together: bool = False,
) -> Move:
    return Move(action, Label(op, task, kind, nth), together)


def in_order(tasks: str, kind: GateKind = "node", *, together: bool = False) -> list[Move]:
    """Let these tasks through first: one by one or, `together`, in one wake-up."""
    *most, last = tasks.split()
    return [*(move("release", task, kind, together=together) for task in most), move("release", last, kind)]


def run(program: Program, *moves: Move, **options: Any) -> Case:
    """One call, with no saver."""
    return Case(Scenario(program, saver="none", finishes=False, **options), moves)


def thread(program: Program, *steps: Op | Move, given: str = "", **options: Any) -> Case:
    """An input for the keys `given`, and then these ops, with a saver. After a fault the caller recovers."""
    script = (Invoke(tuple(given.split())), *(step for step in steps if not isinstance(step, Move)))
    moves = tuple(step for step in steps if isinstance(step, Move))
    return Case(Scenario(program, script, finishes=False, **options), moves)

"""A graph in words: its keys, what each node does, and the arrows between nodes."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...spec.paths import task_path
from ...spec.program import (
    END,
    START,
    Action,
    Again,
    Ask,
    Call,
    Emit,
    Fail,
    KeyKind,
    Node,
    Program,
    Retry,
    Route,
    Sleep,
    Subgraph,
    Write,
    subgraph_of,
)
from .wording import listed, plain

STYLES = {"graph": "StateGraph", "pregel": "Pregel", "entrypoint": "@entrypoint"}
_CHANNELS: dict[KeyKind, str] = {
    "last": "LastValue",
    "append": "list reducer",
    "fold": "reducer with no empty value",
    "delta": "DeltaChannel",
    "ephemeral": "EphemeralValue",
    "any": "AnyValue",
    "topic": "Topic",
    "accumulate": "Topic(accumulate=True)",
    "untracked": "UntrackedValue",
    "after_finish": "LastValueAfterFinish",
    "barrier": "NamedBarrierValue",
}
_MEMORIES = {"task": "", "thread": " (checkpointer=True)", "none": " (checkpointer=False)"}


class Arrow(NamedTuple):
    source: str
    target: str
    by: Literal["edge", "watch", "router", "goto", "handler", "child"]
    # How many Sends it stands for.
    sends: int = 0
    # The condition of a loop, or the key that is watched.
    note: str = ""


class Entry(NamedTuple):
    """One line of the outline. `path` is that of the node it belongs to."""

    depth: int
    path: str
    name: str
    text: str


def outline(program: Program, scope: str = "", depth: int = 0) -> Iterator[Entry]:
    keys = listed([f"{key.name}: {_CHANNELS[key.kind]}" for key in program.keys])
    timeout = "; step_timeout" if program.step_timeout else ""
    yield Entry(depth, scope, "state", keys + timeout)
    leaving: dict[str, list[Arrow]] = {}
    for arrow in arrows_of(program):
        leaving.setdefault(arrow.source, []).append(arrow)
    if START in leaving:
        yield Entry(depth, scope, "START", "; ".join(_arrows_text(leaving[START])))
    for node in program.nodes:
        path = task_path(scope, node.name)
        told = [*deeds_of(node), *traits_of(node, program), *_arrows_text(leaving.get(node.name, []))]
        yield Entry(depth, path, plain(node.name), "; ".join(told) or "does nothing")
        if child := subgraph_of(node):
            yield from outline(child.program, path, depth + 1)
    for join in program.joins:
        text = f"[{listed(join.sources)}] → {plain(join.target)}"
        yield Entry(depth, task_path(scope, join.target), "join", text)


def deeds_of(node: Node) -> list[str]:
    parent = ["returns Command(graph=PARENT)"] if node.to_parent else []
    stray = ["writes an unknown key"] if node.stray_write else []
    return [*_work(node.does, node.writes), *stray, *parent]


def traits_of(node: Node, program: Program) -> list[str]:
    flags = {
        "defer=True": node.defer,
        "cached": node.cached,
        "timeout": node.timeout,
        "sync def": node.sync,
        "interrupt_before": bool({node.name, "*"} & {*program.interrupt_before}),
        "interrupt_after": bool({node.name, "*"} & {*program.interrupt_after}),
    }
    traits = [*(name for name, is_set in flags.items() if is_set), *_retries(node.retries)]
    if node.router and node.router.fails_one_in:
        traits.append(f"its router {_raises(node.router.fails_one_in)}")
    if handler := node.handler:
        work = ", ".join(_work(handler.does, handler.writes))
        traits.append(f"error handler ({work})" if work else "error handler")
    return traits


def arrows_of(program: Program) -> Iterator[Arrow]:
    """All but the joins."""
    yield from (Arrow(START, name, "edge") for name in program.entry)
    for node in program.nodes:
        yield from (Arrow(node.name, name, "edge") for name in node.edges)
        for key in node.watches:
            writers = program.writers_of(key) or [START]
            yield from (Arrow(writer, node.name, "watch", note=key) for writer in writers)
        if not node.to_parent:
            yield from _routed(Arrow(node.name, END, "goto"), node.goto)
        if node.router:
            yield from _routed(Arrow(node.name, END, "router"), node.router.routes or (Route(),))
        if node.handler:
            yield from _routed(Arrow(node.name, END, "handler"), node.handler.goto)
        for inner in child.program.nodes if (child := subgraph_of(node)) else ():
            if inner.to_parent:
                yield from _routed(Arrow(node.name, END, "child"), inner.goto)


def _routed(nowhere: Arrow, routes: tuple[Route, ...]) -> Iterator[Arrow]:
    arrows: list[Arrow] = []
    for route in routes:
        arrow = nowhere._replace(note=f"while len({route.while_key}) < {route.below}" * bool(route.while_key))
        arrows += [arrow._replace(target=name) for name in route.to]
        arrows += [arrow._replace(target=name, sends=count) for name, count in Counter(route.sends).items()]
        if not route.to and not route.sends:
            arrows.append(arrow)
    yield from dict.fromkeys(arrows)


def sends_text(count: int) -> str:
    return "Send" if count == 1 else f"{count} Sends"


def _arrows_text(arrows: list[Arrow]) -> list[str]:
    leads = {"edge": "", "watch": "", "handler": "handler's goto ", "child": "subgraph's goto "}
    grouped: dict[str, list[str]] = {}
    for arrow in arrows:
        target = "END" if arrow.target == END else arrow.target
        notes = [sends_text(arrow.sends)] * bool(arrow.sends)
        notes += [f"watches {arrow.note}" if arrow.by == "watch" else arrow.note] * bool(arrow.note)
        told = f"{target} ({', '.join(notes)})" if notes else target
        grouped.setdefault(leads.get(arrow.by, f"{arrow.by} "), []).append(told)
    return [f"{lead}→ {listed(targets)}" for lead, targets in grouped.items()]


def _work(does: tuple[Action, ...], writes: tuple[Write, ...]) -> list[str]:
    keys = [f"Overwrite({write.key})" if write.form == "overwrite" else write.key for write in writes]
    return [*map(_action, does), *([f"writes {listed(keys)}"] if keys else [])]


def _action(action: Action) -> str:
    match action:
        case Ask():
            return "interrupt()"
        case Emit():
            return "streams a custom chunk"
        case Sleep():
            return f"sleeps {action.seconds} s"
        case Fail():
            return _raises(action.one_in)
        case Subgraph():
            return f"runs a subgraph{' on its state' * action.shared}{_MEMORIES[action.memory]}"
        case Again():
            return "runs it again"
        case Call():
            told: list[str] = []
            for function in action.functions:
                inside = [*map(_action, function.does), *_retries(function.retries)]
                inside += ["cached"] * function.cached
                told.append(f"{function.name} ({', '.join(inside)})" if inside else function.name)
            return f"calls @task {listed(told)}"


def _raises(one_in: int) -> str:
    return "raises" if one_in == 1 else f"raises for 1 input in {one_in}"


def _retries(retries: tuple[Retry, ...]) -> list[str]:
    return [
        f"up to {retry.attempts} attempts" + ("" if retry.on == "any" else f" on {retry.on} errors")
        for retry in retries
    ]

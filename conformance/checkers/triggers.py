"""Which tasks a step has: those that the step before triggered, sent to, joined or released."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...spec.trace import Send
from ...spec.values import Values
from ..merging import States
from ..record import Level, Output, Record, Step
from ..violation import Violation


class _Waiting(Struct):
    """What is carried from step to step: arrivals at each join, and deferred nodes."""

    arrived: dict[int, frozenset[str]] = {}
    deferred: frozenset[str] = frozenset()


class _Plan(Struct):
    nodes: set[str]
    sends: list[Send]
    # Nodes that the trace does not tell us enough about.
    unsure: set[str]
    waiting: _Waiting | None


def check(record: Record, states: States) -> Iterator[Violation]:
    carried: dict[Step, _Waiting | None] = {}
    closed = {step.previous: step.at for step in record.steps}
    joins_by_source: dict[Level, dict[str, list[int]]] = {}
    for step in record.steps:
        level = step.level
        if level.hides_tasks or step.partial or _had_goto(record, step):
            continue
        if level not in joins_by_source:
            joins_by_source[level] = _index_joins(level)
        if step.previous:
            outputs = states.outputs.get(step)
            if outputs is None:
                continue
            plan = _plan_after(level, outputs, carried.get(step.previous), joins_by_source[level])
        elif step.number == 1 and level.program.style == "graph" and _is_first_run(record, step):
            plan = _Plan(set(level.program.entry), [], set(), _Waiting())
        else:
            continue
        yield from _release_deferred(step, plan)
        carried[step] = plan.waiting
        yield from _compare(step, plan, closed.get(step))


def _had_goto(record: Record, step: Step) -> bool:
    return step.checkpoint is not None and any(
        call.request.goto for call in record.commands.get(step.checkpoint, ())
    )


def _is_first_run(record: Record, step: Step) -> bool:
    """Whether nothing but START can have come before step 1."""
    later = [call.request for call in record.calls[1 : step.call.number + 1]]
    if step.scope:
        return not any(request.within for request in later)
    return record.calls[0].request.kind == "invoke" and all(
        request.kind == "resume" and not request.goto for request in later
    )


def _index_joins(level: Level) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for place, join in enumerate(level.program.joins):
        for source in join.sources:
            index.setdefault(source, []).append(place)
    return index


def _plan_after(
    level: Level, outputs: list[Output], before: _Waiting | None, joins: dict[str, list[int]]
) -> _Plan:
    program = level.program
    # A command to the parent names the parent's nodes, even on an engine that lets its subgraph go on.
    routes = [route for output in outputs for route in output.routes if not route.to_parent]
    sends = [send for route in routes for send in route.sends]
    nodes = {name for route in routes for name in route.to}
    if program.style == "pregel":
        written = {key for output in outputs for key in output.writes}
        waits = {key for key, kind in level.kinds.items() if kind in ("after_finish", "barrier")}
        unsure = {node.name for node in program.nodes if waits.intersection(node.watches)}
        return _Plan(
            {node.name for node in program.nodes if written.intersection(node.watches)}, [], unsure, None
        )
    left = [output.task.node for output in outputs if output.leaves]
    nodes.update(name for node in left for name in node.edges)
    if before is None:
        unsure = {join.target for join in program.joins} | {node.name for node in program.nodes if node.defer}
        return _Plan(nodes, sends, unsure, None)
    arrived = dict(before.arrived)
    for node in left:
        for place in joins.get(node.name, ()):
            arrived[place] = arrived.get(place, frozenset()) | {node.name}
    for place, names in list(arrived.items()):
        join = program.joins[place]
        if len(names) == len(join.sources):
            nodes.add(join.target)
            # A deferred target keeps its join full until it is released.
            if not level.nodes[join.target].defer:
                del arrived[place]
    return _Plan(nodes | before.deferred, sends, set(), _Waiting(arrived))


def _release_deferred(step: Step, plan: _Plan) -> Iterator[Violation]:
    level = step.level
    deferred = {name for name in plan.nodes if level.nodes[name].defer}
    if not deferred or plan.waiting is None:
        return
    released = deferred == plan.nodes
    if released and plan.sends:
        early = [task for task in step.tasks.values() if task.is_pulled and task.node.name in deferred]
        released = bool(early)
        plan.unsure |= deferred
        for task in early[:1]:
            message = f"The deferred node {task.path} ran beside pending Sends."
            at = task.attempts[0].at
            yield Violation("deferred-waits-for-sends", "ran early", at, message, "waits", "runs", task.path)
    if released:
        joins = level.program.joins
        arrived = plan.waiting.arrived
        plan.waiting.arrived = {
            at: names for at, names in arrived.items() if len(names) < len(joins[at].sources)
        }
    else:
        plan.nodes -= deferred
        plan.waiting.deferred = frozenset(deferred)


def _compare(step: Step, plan: _Plan, closed_at: int | None) -> Iterator[Violation]:
    for task in step.tasks.values():
        first, name, index = task.attempts[0], task.node.name, task.index
        if task.part != "node":
            continue
        if index is None:
            if name not in plan.nodes and name not in plan.unsure:
                message = f"{task.path} ran in step {step.number}, where nothing had triggered it."
                yield Violation(
                    _clause(step, name), "ran untriggered", first.at, message, "no run", "a run", task.path
                )
        else:
            sent = plan.sends[index] if index < len(plan.sends) else None
            if sent is None or (sent.node, _tracked(step, sent.arg)) != (name, _tracked(step, first.read)):
                message = f"{task.path} is not the Send of that index."
                yield Violation(
                    "one-task-per-send", "wrong task", first.at, message, sent, (name, first.read), task.path
                )
    if closed_at is not None:
        names = [task.node.name for task in step.tasks.values() if task.part == "node"]
        yield from _missing(step, plan, names, closed_at)
    if step.shown and (step.checkpoint is None or step.call.is_calm):
        yield from _missing(step, plan, step.shown.next, step.at)


def _tracked(step: Step, arg: Values) -> Values:
    return {key: value for key, value in arg.items() if step.level.kinds.get(key) != "untracked"}


def _missing(step: Step, plan: _Plan, names: Sequence[str], at: int) -> Iterator[Violation]:
    sent = [send.node for send in plan.sends]
    wanted, found = sorted([*(plan.nodes - plan.unsure), *sent]), sorted(names)
    if wanted == found:
        return
    for name in sorted(Counter(wanted) - Counter(found))[:1]:
        clause = "one-task-per-send" if name in sent else _clause(step, name)
        message = f"{name} was triggered for step {step.number}, and did not run."
        yield Violation(clause, "did not run", at, message, wanted, found)


def _clause(step: Step, name: str) -> str:
    if step.level.nodes[name].defer:
        return "deferred-runs-last"
    return (
        "join-fires-once"
        if any(join.target == name for join in step.level.program.joins)
        else "one-run-per-trigger"
    )

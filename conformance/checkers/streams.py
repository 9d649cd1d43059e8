"""The streams of a call that no fault disturbed say what its tasks did."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import Any

from ...spec.paths import HANDLER, node_of
from ...spec.program import functions_of, subgraph_of
from ...spec.scenario import StreamMode
from ...spec.trace import OUT_OF_STEPS, PLANNED, Chunk
from ...spec.values import Values, canonical, lasting
from ..merging import States, modelled
from ..record import Attempt, Call, Record
from ..violation import Violation

# What was wrong, what was expected, and what was streamed.
_Mismatch = tuple[str, Any, Any]


def check(record: Record, states: States) -> Iterator[Violation]:
    for mode in record.scenario.streams:
        for call in record.calls:
            if mode in _CHECKS and (call.is_calm or _ends_in_good_order(call, mode)):
                chunks = [chunk for chunk in call.chunks if chunk.mode == mode]
                if mismatch := _CHECKS[mode](record, call, chunks):
                    symptom, expected, observed = mismatch
                    message = f"The {mode} stream does not match the run: {symptom}."
                    yield Violation(f"stream-{mode}", symptom, call.until, message, expected, observed)
                if mode == "values" and streams_state(record):
                    yield from _check_whole(record, call, chunks)


def streams_state(record: Record) -> bool:
    """An entrypoint streams its bare result instead, which has no room for an interrupt."""
    return record.scenario.program.style != "entrypoint"


def _check_whole(record: Record, call: Call, chunks: list[Chunk]) -> Iterator[Violation]:
    """Nothing takes a value out of a key that lasts."""
    kinds = record.scenario.program.kinds()
    for earlier, later in pairwise(lasting(kinds, chunk.data) for chunk in chunks):
        if earlier and not later:
            message = "A chunk of the values stream holds none of the state."
            yield Violation("stream-values-whole", "empty chunk", call.until, message, earlier, later)


def _ends_in_good_order(call: Call, mode: StreamMode) -> bool:
    """Whether it raised with nothing cut short: at the recursion limit, or in the only task of a step."""
    if call.faults or call.request.kind == "update" or mode not in ("tasks", "checkpoints"):
        return False
    top = _top(call)
    if any(attempt.outcome != "returned" for attempt in top):
        return mode == "tasks" and len(top[-1].task.step.tasks) == 1 and call.returned.error == PLANNED
    return call.returned.error == OUT_OF_STEPS


def _top(call: Call) -> list[Attempt]:
    return [attempt for attempt in call.attempts if not attempt.parent]


def _name(attempt: Attempt) -> str:
    return attempt.task.node.name + (HANDLER if attempt.task.part == "handler" else "")


def _distinct(states: list[Values]) -> list[Values]:
    return [state for state, _ in groupby(states) if state]


def _values(record: Record, call: Call, chunks: list[Chunk]) -> _Mismatch | None:
    kinds = record.scenario.program.kinds()
    states = [attempt.read for attempt in _top(call) if attempt.task.is_pulled]
    if call.state and not call.state.next and not call.state.error:
        states.append(call.state.values)
    # The state that the call began with need not be repeated.
    began = lasting(kinds, call.before.values)
    expected = [each for each in _distinct([lasting(kinds, state) for state in states]) if each != began]
    observed = _distinct([lasting(kinds, chunk.data) for chunk in chunks])
    remaining = iter(observed)
    knows_start = call.state is not None and not call.before.next and not call.before.error
    # Raw Pregel takes its input without a step, and so without a chunk.
    knows_start &= record.scenario.program.style != "pregel"
    if not all(state in remaining for state in (expected if knows_start else expected[1:])):
        return "a state is missing", expected, observed
    return None


def _updates(record: Record, call: Call, chunks: list[Chunk]) -> _Mismatch | None:
    kinds = record.scenario.program.kinds()
    # A cache hit, and the part of a task that its failed router leaves, may be reported or not.
    unsure = {each.task.node.name for each in _top(call) if each.outcome == "failed" and each.router}
    unsure |= {node.name for node in record.scenario.program.nodes if node.cached}
    expected = [
        (_name(attempt), {key: value for key, value in attempt.body.result.writes.items() if key in kinds})
        for attempt in _top(call)
        if attempt.outcome == "returned"
        and attempt.body
        and attempt.body.result
        and _name(attempt) not in unsure
    ]
    observed = [
        (each.name, each.data) for each in chunks if each.name not in unsure and not each.is_of_function
    ]
    return _compare(expected, observed) or _function_updates(record, call, chunks)


def _function_updates(record: Record, call: Call, chunks: list[Chunk]) -> _Mismatch | None:
    told = [str(chunk.name) for chunk in chunks if chunk.is_of_function]
    if not told:
        return None
    nodes = record.scenario.program.nodes
    cached = {each.name for node in nodes for each in functions_of(node) if each.cached}
    finished = [
        node_of(each.task.path)
        for each in call.attempts
        if each.task.part == "function" and each.outcome == "returned" and not each.task.step.scope
    ]
    surplus = (Counter(told) - Counter(finished)).keys() - cached
    return (
        ("a function too many", finished, [name for name in told if name not in cached]) if surplus else None
    )


def _custom(record: Record, call: Call, chunks: list[Chunk]) -> _Mismatch | None:
    nested = {attempt.task.path for attempt in call.attempts if attempt.task.step.scope}
    wanted = [
        each for each in call.emitted if "subgraphs" in record.scenario.streams or each.who.task not in nested
    ]
    everything = {each.payload for each in call.emitted}
    expected = [each.payload for each in wanted]
    # Whether a subgraph's chunks come up unasked is left to the engine.
    optional = everything.difference(expected)
    observed = [chunk.data for chunk in chunks if chunk.data not in optional]
    if mismatch := _compare(expected, observed):
        return mismatch
    in_order = sorted(expected, key=_writer) == sorted(observed, key=_writer)
    return None if in_order else ("out of order", expected, observed)


def _writer(payload: str) -> str:
    return payload.rpartition("!")[0]


def _tasks(record: Record, call: Call, chunks: list[Chunk]) -> _Mismatch | None:
    ran = Counter(
        _name(attempt)
        for attempt in {each.task: each for each in _top(call)}.values()
        if attempt.task.part == "node"
    )
    # A subgraph's breakpoint leaves its node with nothing to report.
    silent = Counter(
        _name(each) for each in _top(call) if each.outcome == "interrupted" and subgraph_of(each.task.node)
    )
    for edge, wanted in (("start", ran), ("end", ran - silent)):
        told = Counter(str(chunk.name) for chunk in chunks if chunk.data == edge)
        if wanted - told:
            return f"a task's {edge} is missing", sorted(wanted.elements()), sorted(told.elements())
    return None


def _checkpoints(record: Record, call: Call, chunks: list[Chunk]) -> _Mismatch | None:
    if call.state is None or call.state.error:
        return None
    kinds = record.scenario.program.kinds()
    told = {chunk.name: modelled(kinds, chunk.data) for chunk in chunks}
    reached = {attempt.task.step.checkpoint for attempt in _top(call)} | {call.state.checkpoint}
    if missing := reached.difference(told, [call.before.checkpoint]):
        return "a checkpoint is missing", len(told) + len(missing), len(told)
    for attempt in _top(call):
        checkpoint, read = attempt.task.step.checkpoint, modelled(kinds, attempt.read)
        if attempt.task.is_pulled and checkpoint is not None and told.get(checkpoint, read) != read:
            return "wrong values", read, told[checkpoint]
    return None


def _compare(expected: list[Any], observed: list[Any]) -> _Mismatch | None:
    wanted, told = Counter(map(canonical, expected)), Counter(map(canonical, observed))
    if wanted == told:
        return None
    return "a chunk is missing" if wanted - told else "a chunk too many", expected, observed


_CHECKS: dict[StreamMode, Callable[[Record, Call, list[Chunk]], _Mismatch | None]] = {
    "values": _values,
    "updates": _updates,
    "custom": _custom,
    "tasks": _tasks,
    "checkpoints": _checkpoints,
}

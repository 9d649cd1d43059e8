"""Values, calls, faults and errors, written as a LangGraph user would write them.

Whatever comes out of here is printable, and bounded however large the value.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from ...spec import trace
from ...spec.errors import printable
from ...spec.features import FEATURES
from ...spec.paths import CALLER, path_through
from ...spec.program import END
from ...spec.scenario import Scenario
from ...spec.schedule import Move
from ...spec.trace import Question, Request, Result, Returned, Snapshot
from ...spec.values import Overwrite

_ERRORS = {
    trace.PLANNED: "the graph's own error",
    trace.INJECTED: "the injected error",
    trace.ABORTED: "a node's own CancelledError",
    trace.NODE_TIMED_OUT: "NodeTimeoutError",
    trace.STEP_TIMED_OUT: "TimeoutError (step_timeout)",
    trace.SAVER_FAILED: "the checkpointer's error",
    trace.CONFLICT: "InvalidUpdateError",
    trace.OUT_OF_STEPS: "GraphRecursionError",
    trace.REFUSED: "RuntimeError (several interrupts are pending)",
}
_OUTCOMES = {
    "cancelled": "was cancelled",
    "drained": "raised GraphDrained",
    "crashed": "died with its process",
    "hung": "never ended",
}
_SHOWN_IN_CALLS = ("null-checkpoint-id", "events", "bare-mode", "mode-tuple")
_FAULTS = {
    "fail": "{} is made to raise",
    "abort": "{} is made to raise CancelledError",
    "cancel": "the caller cancels the call during {}",
    "drain": "the caller requests a drain during {}",
    "stall": "everything stalls during {}, until a timeout fires",
    "crash": "the process dies during {}",
    "reject": "{} raises, and has no effect",
    "lose_ack": "{} takes effect, then raises",
}


def plain(text: str) -> str:
    return text if text.isprintable() else printable(text)


def clipped(text: str, limit: int) -> str:
    """The end is kept too, since that is where a list grows."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 1]}…{text[len(text) - tail :]}"


def listed(items: Sequence[str], most: int = 8) -> str:
    shown = items if len(items) <= most else [*items[: most - 1], f"… {len(items) - most + 1:,} more"]
    return plain(", ".join(shown))


def literal(value: Any, most: int = 12) -> str:
    """As Python source, with the middle left out of any list that has more than `most` items."""
    if isinstance(value, Overwrite):
        return f"Overwrite({literal(value.overwrite, most)})"
    if isinstance(value, dict):
        pairs = sorted(cast(dict[Any, Any], value).items(), key=lambda pair: str(pair[0]))
        return "{" + ", ".join(f"{key!r}: {literal(item, most)}" for key, item in pairs) + "}"
    if isinstance(value, list | tuple):
        items = cast(Sequence[Any], value)
        if len(items) <= most:
            return "[" + ", ".join(literal(item, most) for item in items) + "]"
        head, tail = literal(items[:2], most), literal(items[-3:], most)
        return f"{head[:-1]}, … {len(items) - 5:,} more …, {tail[1:]}"
    return repr(value)


def evidence(value: Any) -> str:
    """A violation's expected or observed side, which is a value or a few words. Nothing is left out."""
    return _ERRORS.get(value, plain(value)) if isinstance(value, str) else literal(value, most=2**31)


class Contrast(NamedTuple):
    """A text, cut around the stretch in which it differs from another."""

    before: str
    differing: str = ""
    after: str = ""

    def within(self, limit: int) -> "Contrast":
        """The shared stretches give way first."""
        if sum(map(len, self)) <= limit:
            return self
        if not self.differing and not self.after:
            return Contrast(clipped(self.before, limit))
        differing = clipped(self.differing, limit // 2)
        after = clipped(self.after, limit // 5)
        return Contrast(clipped(self.before, limit - len(differing) - len(after)), differing, after)


def contrast(text: str, other: str) -> Contrast:
    ours, theirs = (re.findall(r"'[^']*'|\w+|.", each) for each in (text, other))
    start = _count_shared(ours, theirs)
    end = len(ours) - _count_shared(ours[start:][::-1], theirs[start:][::-1])
    return Contrast("".join(ours[:start]), "".join(ours[start:end]), "".join(ours[end:]))


def _count_shared(ours: list[str], theirs: list[str]) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((place for place, (one, other) in pairs if one != other), min(len(ours), len(theirs)))


def error_name(kind: str | None) -> str:
    return _ERRORS.get(kind or "", plain(kind or "an error"))


def call_text(request: Request, scenario: Scenario, steps: Mapping[int | None, int]) -> str:
    """`steps` gives each checkpoint's step, which unlike its id means the same on every engine."""
    at: list[str] = []
    if request.checkpoint is not None:
        owner = f" of the subgraph in {path_through(request.within)}" if request.within else ""
        at = [f"checkpoint_id=<step {steps.get(request.checkpoint, '?')}{owner}>"]
    elif request.within:
        at = [f"checkpoint_ns=<the subgraph in {path_through(request.within)}>"]
    elif "null-checkpoint-id" in scenario.spellings:
        at = ["checkpoint_id=None"]
    if request.kind == "update":
        node = "END" if request.as_node == END else repr(request.as_node)
        as_node = [f"as_node={node}"] if request.as_node else []
        if request.beside:
            as_nodes = f"as_nodes={literal(request.as_nodes)}"
            return _applied("bulk_update_state", [literal(request.values or None), as_nodes, *at])
        return _applied("update_state", [literal(request.values or None), *as_node, *at])
    given = literal(request.values) if request.kind == "invoke" else _command(request)
    if not scenario.streams:
        return _applied("invoke", [given, *at])
    subgraphs = ["subgraphs=True"] if "subgraphs" in scenario.streams else []
    method = "stream_events" if "events" in scenario.spellings else "stream"
    return _applied(method, [given, *at, f"stream_mode={scenario.stream_mode!r}", *subgraphs])


def _command(request: Request) -> str:
    fields: list[str] = []
    if request.bare:
        fields.append(f"resume={literal(request.replies[0].value)}")
    elif request.replies:
        by_id = [f"<id of {reply.question.text}>: {literal(reply.value)}" for reply in request.replies]
        fields.append(f"resume={{{listed(by_id)}}}")
    if request.values:
        fields.append(f"update={literal(request.values)}")
    if request.goto:
        fields.append(f"goto={literal(request.goto)}")
    return _applied("Command", fields) if fields else "None"


def _applied(function: str, arguments: Iterable[str]) -> str:
    return f"{function}({', '.join(arguments)})"


def destinations(result: Result) -> str:
    return listed([*map(repr, result.to), *(f"Send({send.node!r})" for send in result.sends)])


def result_text(result: Result) -> str:
    if not (result.to or result.sends or result.to_parent):
        return literal(result.writes or None)
    fields = ["graph=PARENT"] if result.to_parent else []
    if result.writes:
        fields.append(f"update={literal(result.writes)}")
    if result.to or result.sends:
        fields.append(f"goto=[{destinations(result)}]")
    return _applied("Command", fields)


def texts_of(questions: Iterable[Question]) -> list[str]:
    return [question.text for question in questions]


def returned_text(returned: Returned) -> str:
    if returned.outcome == "raised":
        return f"raised {error_name(returned.error)}"
    if returned.outcome != "returned":
        return _OUTCOMES[returned.outcome]
    values = f" {literal(returned.values)}" if returned.values else ""
    paused = f" with __interrupt__={literal(texts_of(returned.questions))}" if returned.questions else ""
    return f"returned{values}{paused}"


def snapshot_text(snapshot: Snapshot) -> str:
    if snapshot.error:
        return f"raised {error_name(snapshot.error)}"
    if snapshot.checkpoint is None:
        return "no checkpoint"
    asked = f" interrupts={literal(texts_of(snapshot.questions))}" if snapshot.questions else ""
    return f"values={literal(snapshot.values)} next={literal(snapshot.next)}{asked}"


def saver_call(kind: str, task: str) -> str:
    if kind == "writes":
        return f"put_writes() for {'the caller' if task.endswith(CALLER) else plain(task)}"
    method = "put()" if kind == "checkpoint" else "get_tuple()"
    return f"{method} in {plain(task)}" if task else method


def fault_text(move: Move) -> str:
    gate = move.gate
    places = {"node": plain(gate.task), "router": f"the router of {plain(gate.task)}"}
    place = places.get(gate.kind) or f"the checkpointer's {saver_call(gate.kind, gate.task)}"
    return _FAULTS[move.action].format(place)


def settings_of(scenario: Scenario) -> list[str]:
    saver = {"none": "no checkpointer", "instant": "checkpointer", "slow": "slow checkpointer"}
    settings = [saver[scenario.saver]]
    usual = Scenario(scenario.program)
    if scenario.saver != "none" or scenario.durability != usual.durability:
        settings.append(f"durability={scenario.durability!r}")
    if scenario.max_concurrency:
        settings.append(f"max_concurrency={scenario.max_concurrency}")
    if scenario.recursion_limit != usual.recursion_limit:
        settings.append(f"recursion_limit={scenario.recursion_limit}")
    return settings + [FEATURES[each] for each in scenario.spellings if each not in _SHOWN_IN_CALLS]

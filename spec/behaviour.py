"""What nodes, routers, handlers and functions do, written once for every engine.

Each is a generator that yields effects and returns a `Result`; a target only performs the effects.
A write is a token that hashes all that its task read and was told, so a write that is lost,
repeated, reordered or leaked changes every token after it.
"""

from collections.abc import Callable, Generator, Mapping
from typing import Any

from msgspec import Struct

from .effects import (
    Behaviour,
    CallAll,
    Cancelled,
    Effect,
    Failure,
    FunctionCall,
    Gate,
    Interrupt,
    Interrupted,
    InvokeChild,
    ParentCommand,
    Signal,
    Stream,
)
from .paths import node_of, task_path
from .program import (
    REDUCER_KINDS,
    Again,
    Ask,
    Call,
    Emit,
    Fail,
    Function,
    Handler,
    Node,
    Route,
    Router,
    Sleep,
    Subgraph,
    subgraph_of,
)
from .trace import (
    PLANNED,
    Actor,
    Answered,
    Asked,
    ChildReturned,
    Emitted,
    Ended,
    Event,
    FunctionsReturned,
    Part,
    Reread,
    Result,
    Send,
    Started,
)
from .values import Kinds, Overwrite, Values, fingerprint, lasting, shaped, visible

Log = Callable[[Event], None]
Work = Node | Handler | Function

SEND_KEYS = ("sent_by", "sent_index")
STRAY_KEY = "__stray__"
_PARTS: dict[type[Work], Part] = {Node: "node", Handler: "handler", Function: "function"}


def run_work(work: Work, kinds: Kinds, who: Actor, given: Mapping[str, Any], log: Log) -> Behaviour:
    """`kinds` are those of the graph that the work writes to; `given` is the engine's own input object."""
    part = _PARTS[type(work)]
    read = dict(given)
    seen = visible(read, read)
    log(Started(who, part, seen))
    try:
        yield Gate(who.task, "node")
        if given != read:
            seen = visible(given, given)
            log(Reread(who, seen))
        memory = _Memory(seen, fingerprint(seen))
        for place in range(len(work.does)):
            yield from _act(work, place, memory, who, log)
        result = _result(work, kinds, node_of(who.task), memory)
    except ParentCommand as command:
        result = command.result
    except Signal as signal:
        log(_cut_short(who, part, signal))
        raise
    log(Ended(who, part, "returned", result))
    return result


def run_router(router: Router, kinds: Kinds, who: Actor, given: Mapping[str, Any], log: Log) -> Behaviour:
    seen = visible(kinds, given)
    log(Started(who, "router", seen))
    digest = fingerprint(seen)
    try:
        yield Gate(who.task, "router")
        if router.fails_one_in and int(digest, 16) % router.fails_one_in == 0:
            raise Failure(PLANNED)
    except Signal as signal:
        log(_cut_short(who, "router", signal))
        raise
    result = Result({}, *_choose(router.routes, seen, node_of(who.task), digest))
    log(Ended(who, "router", "returned", result))
    return result


class _Memory(Struct):
    """What a task has read, and a digest of that and of all it has been told since."""

    read: Values
    digest: str
    inherited: Values = {}
    calls: int = 0

    def learn(self, fact: object) -> None:
        self.digest = fingerprint((self.digest, fact))


def _cut_short(who: Actor, part: Part, signal: Signal) -> Ended:
    error = signal.kind if isinstance(signal, Failure) else None
    return Ended(who, part, signal.outcome, None, error, isinstance(signal, Cancelled) and signal.told)


def _act(work: Work, place: int, memory: _Memory, who: Actor, log: Log) -> Generator[Effect, Any, None]:
    match action := work.does[place]:
        case Ask():
            memory.learn((yield from _ask(f"{who.task}?{place}", who, log)))
        case Call():
            calls = [_call(function, memory, who) for function in action.functions]
            results = yield CallAll(calls)
            log(FunctionsReturned(who, {call.task: each for call, each in zip(calls, results, strict=False)}))
            memory.learn(results)
        case Subgraph() | Again():
            child = subgraph_of(work)
            assert child is not None
            yield from _invoke(child, memory, who, log)
        case Emit():
            payload = f"{who.task}!{place}.{memory.digest}"
            log(Emitted(who, payload))
            yield Stream(payload)
            return
        case Sleep():
            yield action
            return
        case Fail():
            if int(memory.digest, 16) % action.one_in == 0:
                raise Failure(PLANNED)
            return
    # A fault may strike after the task has been told something, too.
    yield Gate(who.task, "node")


def _ask(question: str, who: Actor, log: Log) -> Generator[Effect, Any, Any]:
    try:
        answer = yield Interrupt(question)
    except Interrupted:
        log(Asked(who, question))
        raise
    log(Answered(who, question, answer))
    return answer


def _call(function: Function, memory: _Memory, who: Actor) -> FunctionCall:
    index = memory.calls
    memory.calls += 1
    return FunctionCall(function, task_path(who.task, function.name, index), _send_arg(memory.digest, index))


def _invoke(child: Subgraph, memory: _Memory, who: Actor, log: Log) -> Generator[Effect, Any, None]:
    kinds = child.program.kinds()
    if child.shared:
        child_input = visible(kinds, memory.read)
    else:
        first = child.program.keys[0]
        child_input = {first.name: shaped(first.kind, f"input.{memory.digest}")}
    output = visible(kinds, (yield InvokeChild(child, child_input)))
    log(ChildReturned(who, output))
    kept = lasting(kinds, output)
    memory.learn(kept)
    if child.shared:
        memory.inherited = kept


def _result(work: Work, kinds: Kinds, name: str, memory: _Memory) -> Result:
    index = memory.read.get("sent_index")
    token = f"{name}.{memory.digest}" if index is None else f"{name}:{index}.{memory.digest}"
    if isinstance(work, Function):
        return Result({}, token=token)
    writes = memory.inherited
    for write in work.writes:
        kind = kinds[write.key]
        value = name if kind == "barrier" else shaped(kind, 0 if write.form == "constant" else token)
        writes[write.key] = Overwrite(value) if write.form == "overwrite" and kind in REDUCER_KINDS else value
    to, sends = _choose(work.goto, memory.read, name, memory.digest) if work.goto else ((), ())
    if isinstance(work, Handler):
        return Result(writes, to, sends, token=token)
    if work.stray_write:
        writes[STRAY_KEY] = token
    return Result(writes, to, sends, work.to_parent, token)


def _choose(
    routes: tuple[Route, ...], read: Values, name: str, digest: str
) -> tuple[tuple[str, ...], tuple[Send, ...]]:
    """An open loop wins; otherwise what was read picks one of the other routes."""
    candidates = [
        route for route in routes if route.while_key and len(read.get(route.while_key, ())) < route.below
    ] or [route for route in routes if not route.while_key]
    if not candidates:
        return (), ()
    route = candidates[int(digest, 16) // 7 % len(candidates)]
    sender = f"{name}.{digest}"
    state = read if route.sends_state else {}
    return route.to, tuple([Send(node, state | _send_arg(sender, at)) for at, node in enumerate(route.sends)])


def _send_arg(sender: str, index: int) -> Values:
    return {"sent_by": sender, "sent_index": index}

"""Between LangGraph's objects and ours."""

import asyncio
import concurrent.futures
import re
import traceback
from dataclasses import asdict
from typing import Any, cast

from langgraph import errors, types

from ....spec.effects import Cancelled, Failure, Interrupted, ParentCommand, Signal
from ....spec.trace import (
    ABORTED,
    CONFLICT,
    NODE_TIMED_OUT,
    OUT_OF_STEPS,
    REFUSED,
    STEP_TIMED_OUT,
    Result,
    Send,
)
from ....spec.values import Overwrite, Values
from . import release

CANCEL_REASON = "the caller's reason"

_ERROR_KINDS: list[tuple[Any, str]] = [
    (release.NodeTimeoutError, NODE_TIMED_OUT),
    (release.NodeCancelledError, ABORTED),
    (errors.InvalidUpdateError, CONFLICT),
    (errors.GraphRecursionError, OUT_OF_STEPS),
    (TimeoutError, STEP_TIMED_OUT),
]


def error_kind(error: BaseException) -> str:
    if isinstance(error, Failure):
        return error.kind
    if isinstance(error, RuntimeError) and "multiple pending interrupts" in str(error):
        return REFUSED
    return next((kind for cls, kind in _ERROR_KINDS if cls and isinstance(error, cls)), type(error).__name__)


def describe_error(error: BaseException) -> str:
    """Its text and the last place in LangGraph that it passed, with nothing that names this machine."""
    text = re.sub(r" at 0x[0-9a-f]+", "", str(error).partition("\n")[0])[:200]
    places = [
        f", in {frame.f_code.co_name} of {frame.f_globals['__name__']}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("langgraph.")
    ]
    return f"{text!r}{places[-1] if places else ''}"


def to_signal(error: BaseException) -> Signal:
    if isinstance(error, errors.ParentCommand):
        command = cast(Any, error).args[0]
        to = tuple([each for each in command.goto if isinstance(each, str)])
        sends = tuple([Send(each.node, each.arg) for each in command.goto if not isinstance(each, str)])
        return ParentCommand(Result(from_update(command.update), to, sends))
    if isinstance(error, errors.GraphBubbleUp):
        return Interrupted()
    cancelled = isinstance(error, asyncio.CancelledError | concurrent.futures.CancelledError)
    return Cancelled(told=CANCEL_REASON in error.args) if cancelled else Failure(error_kind(error))


def to_update(result: Result, *, as_json: bool) -> Values:
    update = dict(result.writes)
    for key, value in result.writes.items():
        if isinstance(value, Overwrite):
            overwrite = release.Overwrite(value.overwrite)
            update[key] = asdict(overwrite) if as_json else overwrite
    return update


def from_update(update: Values | None) -> Values:
    return {key: _from_write(value) for key, value in (update or {}).items()}


def _from_write(value: Any) -> Any:
    match value:
        # No write is a dict but an Overwrite that has been through JSON.
        case {"value": _}:
            return Overwrite(value["value"])
        case _:
            return Overwrite(value.value) if type(value) is release.Overwrite else value


def to_destinations(result: Result) -> list[Any]:
    return [*result.to, *(types.Send(send.node, send.arg) for send in result.sends)]


def to_node_output(result: Result, *, as_json: bool) -> Any:
    """The plainest form that says it, as a user would write it."""
    update = to_update(result, as_json=as_json) or None
    if result.to_parent:
        return types.Command(graph=types.Command.PARENT, update=update, goto=to_destinations(result))
    if result.to or result.sends:
        return types.Command(update=update, goto=to_destinations(result))
    return update

"""Performs a behaviour's effects inside a LangGraph task, as a coroutine or on a thread."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from attrs import define, field
from langgraph.config import get_config, get_stream_writer
from langgraph.errors import GraphBubbleUp
from langgraph.types import interrupt

from ....spec.behaviour import Log
from ....spec.effects import Behaviour, CallAll, Effect, Failure, Gate, Interrupt, Signal, Stream, failure_for
from ....spec.paths import task_path
from ....spec.program import Function, Sleep
from ....spec.trace import ABORTED, Actor, Result
from ....spec.values import Values
from .gates import GATES, SCOPE, Gates
from .translate import to_signal

Begin = Callable[[Actor, Values, Log], Behaviour]


@define
class Body:
    """One node, router, handler or function, with the LangGraph objects that its effects need."""

    name: str
    begin: Begin
    finish: Callable[[Result], Any]
    blocking: bool
    suffix: str = ""
    child: Any = None
    functions: dict[Function, Callable[..., Any]] = field(factory=dict[Function, Callable[..., Any]])

    def run(self, given: Values, task: str | None = None) -> Any:
        # Nothing in a blocking body ever suspends, so one step takes it to its end.
        return _run_to_end(self.arun(given, task))

    async def arun(self, given: Values, task: str | None = None) -> Any:
        config: Any = get_config()
        gates: Gates = config["configurable"][GATES]
        who = self._identify(config, gates, task)
        behaviour = self.begin(who, given, gates.stage.log)
        try:
            effect = next(behaviour)
            while True:
                try:
                    reply = await self._perform(effect, who, gates, config)
                except (Exception, asyncio.CancelledError) as error:
                    _unwind(behaviour, error)
                    raise
                effect = behaviour.send(reply)
        except StopIteration as stop:
            return self.finish(stop.value)

    def _identify(self, config: Any, gates: Gates, task: str | None) -> Actor:
        settings, metadata = config["configurable"], config["metadata"]
        if "langgraph_path" not in metadata:
            # A router that `update_state` runs is in no task.
            return Actor(task_path(settings[SCOPE], self.name), -1, -1)
        if task is None:
            index = metadata["langgraph_path"][1]
            task = (
                task_path(settings[SCOPE], self.name, index if isinstance(index, int) else None) + self.suffix
            )
        namespace: str = metadata["langgraph_checkpoint_ns"]
        gates.tasks[namespace.rpartition(":")[2]] = task
        checkpoint = settings["checkpoint_map"][namespace.rpartition("|")[0]]
        return Actor(task, gates.checkpoints.number(checkpoint), metadata["langgraph_step"])

    async def _perform(self, effect: Effect, who: Actor, gates: Gates, config: Any) -> Any:
        blocking = self.blocking
        if isinstance(effect, Gate):
            fault = (
                gates.block(effect.task, effect.kind)
                if blocking
                else await gates.wait(effect.task, effect.kind)
            )
            if fault == "abort" and not blocking:
                gates.aborted = True
                raise _OwnCancellation
            if fault:
                raise failure_for(fault)
            return None
        if isinstance(effect, Sleep):
            return time.sleep(effect.seconds) if blocking else await asyncio.sleep(effect.seconds)
        if isinstance(effect, Interrupt):
            return interrupt(effect.question)
        if isinstance(effect, Stream):
            return get_stream_writer()(effect.payload)
        if isinstance(effect, CallAll):
            return await self._call_all(effect)
        own = {GATES: gates, SCOPE: who.task}
        inner = (
            {"configurable": own}
            if gates.partial_config
            else {**config, "configurable": config["configurable"] | own}
        )
        output = (
            self.child.invoke(effect.input, inner)
            if blocking
            else await self.child.ainvoke(effect.input, inner)
        )
        return output or {}

    async def _call_all(self, effect: CallAll) -> list[str]:
        futures = [self.functions[call.function](call.arg, call.task) for call in effect.calls]
        tokens: list[str] = []
        raised: list[Exception] = []
        for future in futures:
            try:
                tokens.append(future.result() if self.blocking else await future)
            except Exception as error:
                raised.append(error)
        if raised:
            raise next((error for error in raised if not isinstance(error, GraphBubbleUp)), raised[0])
        return tokens


def _unwind(behaviour: Behaviour, error: BaseException) -> None:
    """The behaviour hears of it for the trace's sake; LangGraph gets its own exception back."""
    with suppress(Signal, StopIteration):
        behaviour.throw(Failure(ABORTED) if isinstance(error, _OwnCancellation) else to_signal(error))


class _OwnCancellation(asyncio.CancelledError):
    """Raised by a node that nobody cancelled."""


def _run_to_end(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise AssertionError("a blocking body awaited")

"""Runs nodes' behaviours on our side, while their bodies wait in the adapter for what to do."""

import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import define

from ....spec.behaviour import run_router, run_work
from ....spec.effects import (
    Behaviour,
    CallAll,
    Cancelled,
    Effect,
    Failure,
    Gate,
    Interrupt,
    Interrupted,
    InvokeChild,
    ParentCommand,
    Signal,
    Stream,
    failure_for,
)
from ....spec.paths import HANDLER, node_of, scope_of
from ....spec.program import Function, Program, Sleep
from ....spec.scenario import Fault
from ....spec.schedule import Label
from ....spec.trace import Actor
from ....spec.values import Kinds, Values
from ...stage import Stage
from . import messages
from .translate import Breach, describe_result, describe_retries, read_result, read_values

_SEND_INDEX = "(:[0-9]{1,9})?"

# What goes out in the next turn. A released gate is a function, since it must not run before `settle`.
Outbox = deque[messages.Command | Callable[[], None]]


@define
class _Body:
    handle: int
    task: str
    given: Values
    behaviour: Behaviour
    effect: Effect | None = None
    gate: Label | None = None


class Bodies:
    def __init__(self, program: Program, stage: Stage, outbox: Outbox) -> None:
        self.stage = stage
        self.outbox = outbox
        self.waiting: dict[int, _Body] = {}
        # The graph that runs in each scope, with its parent's keys, and the function at each path.
        self.graphs: dict[str, tuple[Program, Kinds]] = {"": (program, {})}
        self.functions: dict[str, Function] = {}

    def start(self, event: messages.Started, who: Actor) -> None:
        if event.handle in self.waiting:
            raise Breach(f"handle {event.handle} is in use")
        given = read_values(event.input)
        body = self.waiting[event.handle] = _Body(
            event.handle, who.task, given, self._begin(event, who, given)
        )
        self._advance(body)

    def change(self, event: messages.Changed) -> None:
        given = self._find(event.handle).given
        given.clear()
        given.update(read_values(event.input))

    def go_on(self, event: messages.Done, *, doomed: bool) -> None:
        """A `doomed` body is stopped later in the same report, so it can take no further command."""
        body, value = self._find(event.handle), event.value
        match body.effect, value:
            case Sleep() | Stream(), _:
                if not doomed:
                    self._advance(body)
            case InvokeChild(), dict():
                self._advance(body, read_values(event.value))
            case (CallAll(), list()) | (Interrupt(), _):
                self._advance(body, event.value)
            case _:
                raise Breach(f"body {event.handle} was given no command that could end in this `done`")

    def unwind(self, event: messages.Threw) -> None:
        body = self._find(event.handle)
        del self.waiting[event.handle]
        if body.gate:
            self.stage.leave(body.gate)
        with suppress(Signal, StopIteration):
            body.behaviour.throw(_signal(event))

    def _find(self, handle: int) -> _Body:
        if handle not in self.waiting:
            raise Breach(f"no body waits under handle {handle}")
        return self.waiting[handle]

    def _begin(self, event: messages.Started, who: Actor, given: Values) -> Behaviour:
        log, scope, name = self.stage.log, scope_of(who.task), node_of(who.task)
        if event.part == "function" and who.task in self.functions:
            return run_work(self.functions[who.task], {}, who, given, log)
        index = who.task.rpartition("|")[2].removeprefix(name)
        if not re.fullmatch(_SEND_INDEX + (HANDLER if event.part == "handler" else ""), index):
            raise Breach(f"{who.task!r} is not the path of a {event.part}")
        program, parent_kinds = self.graphs.get(scope, (Program((), ()), {}))
        for node in program.nodes:
            if node.name != name:
                continue
            if event.part == "node":
                return run_work(node, parent_kinds if node.to_parent else program.kinds(), who, given, log)
            if event.part == "handler" and node.handler:
                return run_work(node.handler, program.kinds(), who, given, log)
            if event.part == "router" and node.router:
                return run_router(node.router, program.kinds(), who, given, log)
        raise Breach(f"the graph has no {event.part} at the path {who.task!r}")

    def _release(self, body: _Body, fault: Fault | None) -> None:
        body.gate = None
        self.outbox.append(partial(self._advance, body, None, fault))

    def _advance(self, body: _Body, reply: Any = None, fault: Fault | None = None) -> None:
        handle, behaviour = body.handle, body.behaviour
        try:
            effect = body.effect = behaviour.throw(failure_for(fault)) if fault else behaviour.send(reply)
        except StopIteration as stop:
            del self.waiting[handle]
            self.outbox.append(messages.Return(handle, describe_result(stop.value)))
        except Failure as failure:
            del self.waiting[handle]
            self.outbox.append(messages.Raise(handle, failure.kind))
        else:
            if isinstance(effect, Gate):
                body.gate = self.stage.park(effect.task, effect.kind, partial(self._release, body))
            else:
                self.outbox.append(self._instruction(body, effect))

    def _instruction(
        self, body: _Body, effect: Sleep | Interrupt | Stream | CallAll | InvokeChild
    ) -> messages.Instruction:
        match effect:
            case Sleep():
                return messages.Sleep(body.handle, effect.seconds)
            case Interrupt():
                return messages.Ask(body.handle, effect.question)
            case Stream():
                return messages.Emit(body.handle, effect.payload)
            case InvokeChild():
                self.graphs[body.task] = effect.subgraph.program, self.graphs[scope_of(body.task)][0].kinds()
                return messages.Invoke(body.handle, effect.input)
            case CallAll():
                calls: list[messages.Function] = []
                for call in effect.calls:
                    function = self.functions[call.task] = call.function
                    retries = describe_retries(function.retries)
                    calls.append(
                        messages.Function(function.name, call.task, call.arg, retries, function.cached)
                    )
                return messages.Call(body.handle, calls)


def _signal(event: messages.Threw) -> Signal:
    match event:
        case messages.Threw(signal="stopped"):
            return Cancelled(told=event.told)
        case messages.Threw(signal="interrupted"):
            return Interrupted()
        case messages.Threw(signal="failed", error=str(kind)):
            return Failure(kind)
        case messages.Threw(signal="parent", result=messages.Result() as result):
            return ParentCommand(read_result(result))
        case _:
            raise Breach(f"a `threw` with the signal {event.signal!r} lacks its error or result")

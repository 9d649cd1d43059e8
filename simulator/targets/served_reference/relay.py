"""Stands where the reference engine expects a stage and behaviours, and relays both over the protocol."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from ....spec.behaviour import Log, Work
from ....spec.effects import (
    Behaviour,
    CallAll,
    Cancelled,
    Effect,
    Failure,
    FunctionCall,
    Gate,
    Interrupt,
    InvokeChild,
    ParentCommand,
    Signal,
    Stream,
)
from ....spec.program import Function, Handler, Node, Router, Sleep, subgraph_of
from ....spec.schedule import SAVER_GATES, GateKind, Label
from ....spec.trace import Actor, Chunk, Event, Part, Question, Returned, Saved
from ....spec.values import Kinds, Values
from ...stage import Stage, Wake
from ..stdio import messages
from ..stdio.translate import describe_result, read_result, read_values
from .rebuild import rebuild_retries

_PARTS: dict[type, Part] = {Node: "node", Router: "router", Handler: "handler", Function: "function"}


class Relay(Stage):
    def __init__(self) -> None:
        super().__init__()
        self.log = self._forward
        self.reported: list[messages.Event] = []
        self.handles = count()
        self.wakes: dict[int, Wake] = {}
        self.instructions: dict[int, messages.Instruction] = {}

    def park(self, task: str, kind: GateKind, wake: Wake) -> Label:
        handle = next(self.handles) if kind in SAVER_GATES else int(task)
        if kind == "load" or kind == "checkpoint" or kind == "writes":
            self.reported.append(messages.Parked(handle, kind, task))
        self.wakes[handle] = wake
        return Label(0, task, kind, handle)

    def leave(self, label: Label) -> None:
        if self.wakes.pop(label.nth, None) and label.kind in SAVER_GATES:
            self.reported.append(messages.Withdrawn(label.nth))

    def instruct(self, instruction: messages.Instruction) -> None:
        self.instructions[instruction.handle] = instruction
        self.wakes.pop(instruction.handle)(None)

    def body(self, work: Work | Router, _kinds: Kinds, who: Actor, given: Values, _log: Log) -> Behaviour:
        handle = next(self.handles)
        self.reported.append(
            messages.Started(handle, _PARTS[type(work)], who.task, dict(given), who.step, str(who.checkpoint))
        )
        try:
            while True:
                yield Gate(str(handle), "node")
                instruction = self.instructions.pop(handle)
                if isinstance(instruction, messages.Return | messages.Raise):
                    break
                reply = yield _effect(instruction, work)
                self.reported.append(messages.Done(handle, reply))
        except ParentCommand as command:
            self.reported.append(messages.Threw(handle, "parent", result=describe_result(command.result)))
            return command.result
        except Signal as signal:
            error = signal.kind if isinstance(signal, Failure) else None
            told = isinstance(signal, Cancelled) and signal.told
            self.reported.append(messages.Threw(handle, signal.outcome, error, told=told))
            raise
        if isinstance(instruction, messages.Raise):
            raise Failure(instruction.error)
        return read_result(instruction.result)

    def _forward(self, event: Event) -> None:
        if isinstance(event, Saved):
            self.reported.append(
                messages.Saved(event.kind, event.task, str(event.checkpoint), event.acknowledged, event.final)
            )
        elif isinstance(event, Chunk):
            self.reported.append(messages.Chunk(event.mode, event.data, str(event.name)))
        elif isinstance(event, Returned):
            outcome: Any = event.outcome
            questions = None if event.questions is None else describe_questions(event.questions)
            self.reported.append(messages.Finished(outcome, event.values, questions, event.error))


def describe_questions(questions: Iterable[Question]) -> list[messages.Question]:
    return [messages.Question(question.text, str(question.id)) for question in questions]


def _effect(
    instruction: messages.Sleep | messages.Ask | messages.Emit | messages.Call | messages.Invoke,
    work: Work | Router,
) -> Effect:
    match instruction:
        case messages.Sleep():
            return Sleep(instruction.seconds)
        case messages.Ask():
            return Interrupt(instruction.question)
        case messages.Emit():
            return Stream(instruction.payload)
        case messages.Call():
            return CallAll([_call(function) for function in instruction.functions])
        case messages.Invoke():
            subgraph = subgraph_of(work) if isinstance(work, Node) else None
            assert subgraph is not None
            return InvokeChild(subgraph, read_values(instruction.input))


def _call(function: messages.Function) -> FunctionCall:
    definition = Function(function.name, (), rebuild_retries(function.retries), function.cached)
    return FunctionCall(definition, function.task, function.arg)

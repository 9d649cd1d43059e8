"""What a running node asks of its engine, and the signals that can cut it short."""

from collections.abc import Generator
from typing import Any, ClassVar, Literal, Self

from msgspec import Struct

from .program import Function, Sleep, Subgraph
from .scenario import Fault
from .schedule import GateKind
from .trace import ABORTED, INJECTED, SAVER_FAILED, Result
from .values import Values


class Gate(Struct, gc=False):
    """Park until the scheduler says go."""

    task: str
    kind: GateKind


class Interrupt(Struct, gc=False):
    """Gives the answer, or raises `Interrupted`."""

    question: str


class Stream(Struct, gc=False):
    payload: str


class FunctionCall(Struct, gc=False):
    function: Function
    task: str
    arg: Values


class CallAll(Struct, gc=False):
    """Gives the functions' tokens once all have ended. The first error outranks any interrupt."""

    calls: list[FunctionCall]


class InvokeChild(Struct, gc=False):
    """Gives the child's output."""

    subgraph: Subgraph
    input: Values


Effect = Gate | Sleep | Interrupt | Stream | CallAll | InvokeChild
Behaviour = Generator[Effect, Any, Result]


class Signal(Exception):
    """Ends a task early."""

    outcome: ClassVar[Literal["interrupted", "failed", "stopped"]]

    def caught(self) -> Self:
        """Drops the traceback, whose frames refer back to the signal and would keep the whole run alive."""
        return self.with_traceback(None)


class Failure(Signal):
    outcome = "failed"

    def __init__(self, kind: str) -> None:
        super().__init__(kind)
        self.kind = kind


class Interrupted(Signal):
    """A question, a breakpoint in a subgraph, or a drain: the task waits, and nothing has failed."""

    outcome = "interrupted"


class Cancelled(Signal):
    outcome = "stopped"

    def __init__(self, *, told: bool = False) -> None:
        """`told` if it carries the reason that the caller gave."""
        super().__init__()
        self.told = told


class ParentCommand(Signal):
    """A node of a subgraph has returned the result of the node that the subgraph runs in."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def failure_for(fault: Fault) -> Failure:
    """What is raised at a gate that this fault strikes."""
    return Failure(INJECTED if fault == "fail" else ABORTED if fault == "abort" else SAVER_FAILED)

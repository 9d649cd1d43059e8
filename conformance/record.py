"""A trace arranged for checkers: its calls, its steps, and each task's attempts."""

from __future__ import annotations

from msgspec import Struct

from ..spec.paths import HANDLER, node_of
from ..spec.profile import Profile
from ..spec.program import Function, Node, Program, functions_of
from ..spec.scenario import Fault, Scenario
from ..spec.trace import (
    Answered,
    Asked,
    Chunk,
    Emitted,
    Ended,
    HistoryRead,
    Part,
    Question,
    Request,
    Result,
    Returned,
    Saved,
    Snapshot,
    Trace,
)
from ..spec.values import Kinds, Values


class Call(Struct, eq=False):
    """`at` and `until` are indexes of events, here and below."""

    number: int
    at: int
    op: int
    request: Request
    recovery: bool
    # What the caller knew beforehand.
    before: Snapshot
    pending: tuple[Question, ...]
    # The checkpoint that a resume or a fork goes on from, as the caller saw it.
    origin: Snapshot
    returned: Returned = Returned("hung")
    returned_at: int = 0
    state: Snapshot | None = None
    until: int = 0
    faults: list[tuple[int, Fault]] = []
    attempts: list[Attempt] = []
    dialogue: list[tuple[int, Asked | Answered]] = []
    emitted: list[Emitted] = []
    chunks: list[Chunk] = []
    saves: list[Saved] = []

    def had(self, *faults: Fault) -> bool:
        return any(fault in faults for _, fault in self.faults)

    @property
    def is_calm(self) -> bool:
        """It ran the graph and returned, with no fault on the way."""
        return self.returned.outcome == "returned" and not self.faults and self.request.kind != "update"


class Attempt(Struct, eq=False):
    """One try at a task: its body, then its router."""

    task: Task
    call: Call
    at: int
    read: Values
    # The attempt that this one's function or subgraph runs inside.
    parent: Attempt | None
    body: Ended | None = None
    router_read: Values | None = None
    router_at: int = 0
    router: Ended | None = None
    until: int = 0
    # How the whole attempt ended; None if it was cut off unseen.
    end: Ended | None = None
    outcome: str = "stopped"
    # How often its subgraph has returned to it.
    child_runs: int = 0


class Task(Struct, eq=False):
    """A task of one checkpoint. `node` is the node that it is, handles or was called by."""

    path: str
    part: Part
    node: Node
    step: Step
    # That of its Send or call.
    index: int | None
    attempts: list[Attempt] = []
    # When the saver acknowledged a result of it.
    saved_at: list[int] = []

    def last_before(self, at: int) -> Attempt | None:
        for attempt in reversed(self.attempts):
            if attempt.at < at:
                return attempt
        return None

    @property
    def handler(self) -> Task | None:
        return self.step.tasks.get(self.path + HANDLER)

    def definitions(self) -> list[Node] | list[Function]:
        """The node or function that it runs. A node may call several functions by one name."""
        if self.part != "function":
            return [self.node] if self.part == "node" else []
        return [each for each in functions_of(self.node) if each.name == node_of(self.path)]

    @property
    def is_pulled(self) -> bool:
        """Whether its input is the state, rather than an argument."""
        return self.part != "function" and self.index is None


class Level(Struct, eq=False):
    """A program or one of its subgraphs, indexed."""

    program: Program
    kinds: Kinds
    nodes: dict[str, Node]
    # A cache hit runs none of our code, so such a program's steps have tasks that no trace shows.
    hides_tasks: bool


class Step(Struct, eq=False):
    """The tasks that ran from one checkpoint. The state that a run ends in is a step without tasks."""

    scope: str
    level: Level
    checkpoint: int | None
    number: int
    at: int
    call: Call
    # The step that this one follows directly, if the trace shows it.
    previous: Step | None
    # Nodes and handlers, by path.
    tasks: dict[str, Task] = {}
    # The first snapshot or output that showed it before any task had started.
    shown: Snapshot | None = None
    # If a fault ended the call that showed it: when and how a later calm call showed it, with still no task.
    shown_again: tuple[int, Snapshot] | None = None
    # We saw only some of what it holds: a fork ran from this checkpoint in place, or START ran in it too.
    partial: bool = False
    # Which of its task's runs of the subgraph it is in.
    run: int = 0


class Output(Struct):
    """What one task adds to its step."""

    task: Task
    writes: Values
    routes: list[Result]
    # Whether its node's edges and joins fire.
    leaves: bool


class Record(Struct, eq=False):
    trace: Trace
    profile: Profile
    calls: list[Call] = []
    steps: list[Step] = []
    tasks: list[Task] = []
    # The calls that sent an update or a goto, by the checkpoint that was the latest.
    commands: dict[int | None, list[Call]] = {}
    histories: list[tuple[int, HistoryRead]] = []
    rereads: list[tuple[int, Attempt, Values]] = []
    # When a task was given a function's result: its path, the function's task, and what it got.
    results: list[tuple[int, str, Task, object]] = []
    # The spec leaves open what happens from this event on.
    horizon: int = 0

    @property
    def scenario(self) -> Scenario:
        return self.trace.scenario

    def dismantle(self) -> None:
        """Undo its cycles once it has been judged, so that it is freed without the collector's help."""
        for call in self.calls:
            call.attempts.clear()
        for task in self.tasks:
            task.attempts.clear()
        for step in self.steps:
            step.tasks.clear()

    def outputs(self, step: Step, at: int) -> list[Output] | None:
        """In path order, as of event `at`. None if some task had neither finished nor been handled."""
        outputs: list[Output] = []
        for task in step.tasks.values():
            if task.part == "node" and (attempt := task.last_before(at)):
                found = self.outputs_of(attempt, at)
                if found is None:
                    return None
                outputs += found
        if len(outputs) > 1:
            outputs.sort(key=_path_order)
        return outputs

    def outputs_of(self, attempt: Attempt, at: int) -> list[Output] | None:
        task = attempt.task
        results = [end.result for end in (attempt.body, attempt.router) if end and end.result]
        handling = task.handler.last_before(at) if task.node.handler and task.handler else None
        if not handling or (handling.at < attempt.at and attempt.outcome == "returned"):
            return [Output(task, results[0].writes, results, True)] if attempt.outcome == "returned" else None
        if not handling.body or not handling.body.result:
            return None
        outputs = [Output(handling.task, handling.body.result.writes, [handling.body.result], False)]
        # A timeout drops the attempt's writes, even where a failed router leaves them.
        if results and self.profile.keeps_partial_writes and attempt.outcome == "failed":
            outputs.insert(0, Output(task, results[0].writes, results, True))
        return outputs


def _path_order(output: Output) -> tuple[int, str, bool]:
    index = output.task.index
    return -1 if index is None else index, output.task.node.name, output.task.part == "handler"

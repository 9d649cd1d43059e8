"""The engine's phases as a record of functions, so that a test can swap one for a broken one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from attrs import frozen
from msgspec import Struct

from ..spec.effects import Failure, Signal
from ..spec.profile import Profile
from ..spec.program import Node, Program, Retry
from ..spec.scenario import Scenario
from ..spec.trace import Chunk
from ..spec.values import Values
from . import graph, planning, policy, records, writes
from .checkpoint import Checkpoint, PendingWrites, Task, Writes
from .graph import Graph
from .host import Host, Saver
from .records import Pending


class _GoesToHandler(Protocol):
    def __call__(self, node: Node, signal: Signal, *, in_handler: bool) -> bool: ...


@frozen
class Phases:
    compile_graph: Callable[[Program], Graph] = graph.compile_graph
    prepare_next_tasks: Callable[[Graph, Checkpoint, str], list[Task]] = planning.prepare_next_tasks
    should_interrupt: Callable[[Checkpoint, int, tuple[str, ...], Iterable[str]], bool] = (
        planning.should_interrupt
    )
    apply_writes: Callable[[Graph, Checkpoint, Sequence[Task], Profile], Checkpoint] = writes.apply_writes
    local_read: Callable[[Graph, Checkpoint, Writes, Profile], Values] = writes.local_read
    commit: Callable[[Task, Signal | None, list[Any], bool], Writes] = records.commit
    restore: Callable[[list[Task], PendingWrites, Profile], list[Task]] = records.restore
    recall_answers: Callable[[Writes], list[Any]] = records.recall_answers
    find_answer: Callable[[dict[str, Any], str, int], Any] = records.find_answer
    pending_questions: Callable[[Sequence[Task], PendingWrites], list[Pending]] = records.pending_questions
    should_retry: Callable[[tuple[Retry, ...], Failure, int], bool] = policy.should_retry
    goes_to_handler: _GoesToHandler = policy.goes_to_handler
    stops_siblings: Callable[[Signal], bool] = policy.stops_siblings
    step_outcome: Callable[[Sequence[Signal]], Signal | None] = policy.step_outcome
    last_step: Callable[[int, int], int] = policy.last_step


class Context(Struct):
    """What one call on the engine shares with every loop and task below it."""

    scenario: Scenario
    phases: Phases
    profile: Profile
    host: Host
    saver: Saver
    # The results of cached work, by its name and input.
    cache: dict[tuple[str, str], Writes]
    # The caller's answers, by interrupt id.
    answers: dict[str, Any] = {}
    draining: bool = False
    # The checkpoints at which this call has met a breakpoint.
    paused_at: set[int] = set()

    def emit(self, scope: str, chunk: Chunk) -> None:
        """Of a subgraph's streams only the custom one is passed up, and only on request."""
        modes = self.scenario.streams
        if chunk.mode in modes and (not scope or (chunk.mode == "custom" and "subgraphs" in modes)):
            self.host.log(chunk)

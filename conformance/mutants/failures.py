"""Bugs in errors, retries, handlers and stopping."""

from collections.abc import Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from attrs import evolve

from ...engine.channels import EphemeralValue
from ...engine.checkpoint import Checkpoint, Task, Writes
from ...engine.graph import Graph, edge_to
from ...engine.host import Crew, Process
from ...engine.phases import Context
from ...engine.records import GraphDrained, GraphInterrupt
from ...simulator.targets.reference.store import Store
from ...spec.effects import Failure, Signal
from ...spec.profile import Profile
from ...spec.program import Node, Retry, subgraph_of
from .catalogue import mutant
from .seams import Front, MutantTarget, Real, each_call, each_graph, front, phase, saver, swap


@mutant("failure-stops-step", "went on", phase("step_outcome"))
def failure_is_only_logged(real: Real[Signal | None], signals: Sequence[Signal]) -> Signal | None:
    """A step with a failed task closes as if the task had written nothing."""
    return None if any(isinstance(signal, Failure) for signal in signals) else real(signals)


@mutant("failure-stops-step", "sibling awaited", each_call)
def siblings_outlive_a_failure(context: Context) -> None:
    """The engine says that a failure cancels its siblings, and waits for them."""
    context.profile = evolve(context.profile, siblings="await")


def _declaring_await(bug: Any, target: MutantTarget) -> MutantTarget:
    return each_call(bug, evolve(target, profile=evolve(target.profile, siblings="await")))


@mutant("failure-stops-step", "sibling cancelled", _declaring_await)
def started_siblings_are_cancelled(context: Context) -> None:
    """The engine says that it waits for a failed task's siblings, and cancels them."""
    context.profile = evolve(context.profile, siblings="cancel")


@mutant("failure-surfaces", "task error lost", phase("step_outcome"))
def interrupt_outranks_error(real: Real[Signal | None], signals: Sequence[Signal]) -> Signal | None:
    """A step in which one task fails and another interrupts ends as a pause."""
    return real([signal for signal in signals if isinstance(signal, GraphInterrupt)] or signals)


@mutant("failure-surfaces", "saver error lost", saver)
class FailedWriteIsIgnored(Store):
    """Nobody looks at the result of saving a task's writes."""

    def put_writes(self, task: str, checkpoint: int, task_id: str, writes: Writes) -> Process[None]:
        with suppress(Failure):
            yield from super().put_writes(task, checkpoint, task_id, writes)


@mutant("no-spurious-error", "conflict", each_graph)
def two_edges_conflict(graph: Graph) -> None:
    """An edge takes one write a step, so two branches cannot lead to one node."""
    graph.channels.update(
        {edge_to(node.name): EphemeralValue() for node in graph.program.nodes if not node.defer}
    )


@mutant("no-spurious-error", "IndexError", phase("find_answer"))
def second_question_raises(real: Real[Any], answers: dict[str, Any], task_id: str, asked_before: int) -> Any:
    """A task has room for one answer, and its second interrupt raises inside the node."""
    if asked_before:
        raise Failure("IndexError")
    return real(answers, task_id, asked_before)


@mutant("no-spurious-error", "needless handler", phase("goes_to_handler"))
def handler_takes_interrupts(real: Real[bool], node: Node, signal: Signal, *, in_handler: bool) -> bool:
    """An interrupt is an exception too, and a node's handler catches it."""
    caught = Failure("GraphInterrupt") if isinstance(signal, GraphInterrupt) else signal
    return real(node, caught, in_handler=in_handler)


@mutant("retry-attempts", "too many", phase("should_retry"))
def first_try_is_not_counted(
    real: Real[bool], retries: tuple[Retry, ...], failure: Failure, attempts: int
) -> bool:
    """A policy's number of attempts is taken for its number of retries."""
    return real(retries, failure, attempts - 1)


@mutant("retry-attempts", "too many", phase("should_retry"))
def retry_ignores_error_type(
    real: Real[bool], retries: tuple[Retry, ...], failure: Failure, attempts: int
) -> bool:
    """A retry policy matches every error."""
    return real(tuple(evolve(retry, on="any") for retry in retries), failure, attempts)


@mutant("retry-attempts", "too few", phase("should_retry"))
def retry_gives_up_early(
    real: Real[bool], retries: tuple[Retry, ...], failure: Failure, attempts: int
) -> bool:
    """The last attempt that a policy allows is not made."""
    return real(retries, failure, attempts + 1)


@mutant("handler-absorbs-error", "handler not run", phase("goes_to_handler"))
def retries_bypass_handler(real: Real[bool], node: Node, signal: Signal, *, in_handler: bool) -> bool:
    """The error of a node with a retry policy never reaches its handler."""
    return not node.retries and real(node, signal, in_handler=in_handler)


@mutant("handler-absorbs-error", "raised anyway", each_call)
def handled_error_is_raised(context: Context) -> None:
    """A handled error stays on the step's list of errors, and is raised when the step closes."""
    real, errors = context.phases, dict[str, Signal]()

    def commit(task: Task, signal: Signal | None, answers: list[Any], handled: bool) -> Writes:
        if signal and handled:
            errors[task.id] = signal
        return real.commit(task, signal, answers, handled)

    def apply_writes(graph: Graph, checkpoint: Checkpoint, tasks: list[Task], profile: Profile) -> Checkpoint:
        for task in tasks:
            if task.id in errors:
                raise errors.pop(task.id)
        return real.apply_writes(graph, checkpoint, tasks, profile)

    swap(context, commit=commit, apply_writes=apply_writes)


@mutant("stop-is-honoured", "cancel", front)
class CancelIsIgnored(Front):
    """The run is shielded from its caller's cancellation."""

    def cancel(self) -> None:
        pass


@mutant("cancel-reason-passed-on", "not told", each_call)
def cancel_reason_is_dropped(context: Context) -> None:
    """A cancelled call cancels its tasks in turn, and gives them no reason."""
    real = context.host

    def cancel(crew: Crew, *, told: bool = False) -> None:
        real.cancel(crew)

    host: Any = SimpleNamespace(spawn=real.spawn, cancel=cancel, log=real.log)
    context.host = host


@mutant("stop-is-honoured", "drain", front)
class DrainIsIgnored(Front):
    """The loop never looks at the request to drain."""

    def drain(self) -> None:
        pass


@mutant("drain-loses-no-work", "stopped", each_call)
def drain_stops_unsaved_subgraph(context: Context) -> None:
    """A drain stops a subgraph after its step, whether or not that step can be saved."""
    real, unsaved = context.phases, set[int]()

    def prepare_next_tasks(graph: Graph, checkpoint: Checkpoint, scope: str) -> list[Task]:
        tasks = real.prepare_next_tasks(graph, checkpoint, scope)
        for node in graph.nodes.values():
            if node.spec and (child := subgraph_of(node.spec)) and child.memory == "none":
                unsaved.add(id(node.child))
        if context.draining and tasks and id(graph) in unsaved:
            raise GraphDrained
        return tasks

    swap(context, prepare_next_tasks=prepare_next_tasks)

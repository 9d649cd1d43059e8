"""Bugs in questions, answers and breakpoints."""

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import evolve

from ...engine.checkpoint import INTERRUPT, Checkpoint, Writes, marker
from ...engine.host import Process
from ...engine.phases import Context
from ...engine.records import GraphInterrupt, Pending
from ...simulator.targets.reference.store import Store
from ...spec.effects import Failure, Gate, Interrupted, Signal, failure_for
from ...spec.program import Retry
from .catalogue import mutant
from .seams import MutantTarget, Real, each_call, phase, saver, swap


@mutant("interrupt-spares-siblings", "stopped", phase("stops_siblings"))
def interrupt_cancels_siblings(real: Real[bool], signal: Signal) -> bool:
    """An interrupt stops the rest of its step, as a failure does."""
    return isinstance(signal, Interrupted) or real(signal)


@mutant("questions-reported", "question missing", phase("step_outcome"))
def only_first_question_is_reported(real: Real[Signal | None], signals: Sequence[Signal]) -> Signal | None:
    """The interrupts of a step are not merged: the first one is raised."""
    outcome = real(signals)
    return real(signals[:1]) if isinstance(outcome, GraphInterrupt) else outcome


@mutant("questions-reported", "listed twice", phase("step_outcome"))
def first_question_is_reported_twice(real: Real[Signal | None], signals: Sequence[Signal]) -> Signal | None:
    """All the interrupts of a parallel step are merged into the first, which is one of them."""
    return real([signals[0], *signals] if len(signals) > 1 else signals)


@mutant("questions-reported", "stale question", each_call)
def answered_question_is_reported(context: Context) -> None:
    """A call that pauses again also reports the questions that it began with."""
    real, earlier = context.phases, set[Pending]()

    def recall_answers(record: Writes) -> list[Any]:
        earlier.update(marker(record, INTERRUPT) or ())
        return real.recall_answers(record)

    def step_outcome(signals: Sequence[Signal]) -> Signal | None:
        outcome = real.step_outcome(signals)
        if isinstance(outcome, GraphInterrupt):
            return GraphInterrupt(sorted(earlier.union(outcome.questions)))
        return outcome

    swap(context, recall_answers=recall_answers, step_outcome=step_outcome)


@mutant("answer-reaches-its-question", "not delivered", phase("find_answer"))
def falsy_answer_is_no_answer(real: Real[Any], *arguments: Any) -> Any:
    """An answer of False or 0 is taken for none."""
    return real(*arguments) or None


@mutant("answer-reaches-its-question", "wrong question", phase("find_answer"))
def answer_goes_to_every_question(
    real: Real[Any], answers: dict[str, Any], task_id: str, asked_before: int
) -> Any:
    """A task's questions share one id, so one answer is given to all of them."""
    return real(answers, task_id, 0)


@mutant("answer-kept", "asked again on a resume", phase("recall_answers"))
def resume_forgets_answers(real: Real[list[Any]], record: Writes) -> list[Any]:
    """Answers are not saved with the task, so it only has those of the current call."""
    return []


@mutant("answer-kept", "asked again on a retry", each_call)
def retry_forgets_answers(context: Context) -> None:
    """An attempt uses up its answers, so the retry asks again."""
    real, recalled = context.phases, list[list[Any]]()

    def recall_answers(record: Writes) -> list[Any]:
        recalled.append(real.recall_answers(record))
        return recalled[-1]

    def should_retry(retries: tuple[Retry, ...], failure: Failure, attempts: int) -> bool:
        again = real.should_retry(retries, failure, attempts)
        if again and len(recalled) == 1:
            recalled[0].clear()
            context.answers = {}
        return again

    swap(context, recall_answers=recall_answers, should_retry=should_retry)


@mutant("stale-answer-ignored", "taken", each_call)
def repeated_answer_is_taken(context: Context) -> None:
    """An answer is addressed to a task, and goes to whichever question it is at."""

    def find_answer(answers: dict[str, Any], task_id: str, asked_before: int) -> Any:
        unused = [each for each in answers if each.startswith(task_id) and each not in used]
        used.update(unused)
        return answers[unused[0]] if unused else None

    used: set[str] = set()
    swap(context, find_answer=find_answer)


@mutant("breakpoint-pauses-once", "no pause", phase("should_interrupt"))
def resume_disarms_breakpoints(
    real: Real[bool], checkpoint: Checkpoint, seen_version: int, *rest: Any
) -> bool:
    """A resumed call passes every breakpoint, and not only the one that it starts at."""
    return not seen_version and real(checkpoint, seen_version, *rest)


@mutant("breakpoint-pauses-once", "paused again", phase("should_interrupt"))
def resume_pauses_again(real: Real[bool], checkpoint: Checkpoint, seen_version: int, *rest: Any) -> bool:
    """A resume does not mark the versions as seen, so it cannot pass its breakpoint."""
    return real(checkpoint, 0, *rest)


class _LateAcknowledgement(Store):
    """No bug in itself. It leaves room for a crash between storing a checkpoint and hearing so."""

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        yield from super().put(scope, namespace, checkpoint)
        if self.slow and (fault := (yield Gate(scope, "checkpoint"))):
            raise failure_for(fault)


def _acknowledging_late(bug: Any, target: MutantTarget) -> MutantTarget:
    return each_call(bug, saver(_LateAcknowledgement, target))


@mutant("breakpoint-survives-crash", "passed after it crashed", _acknowledging_late)
def restart_passes_breakpoint(context: Context) -> None:
    """Every resume passes the breakpoint that it starts at, even if the caller never heard of the pause."""
    context.profile = evolve(context.profile, restart_passes_breakpoint=True)


@mutant("breakpoint-pauses-once", "passed after it drained", each_call)
def drain_uses_up_the_pause(context: Context) -> None:
    """A drain is checked before a breakpoint, and the restart takes it for the pause."""
    real = context.phases

    def should_interrupt(
        checkpoint: Checkpoint, seen_version: int, breakpoints: tuple[str, ...], nodes: Iterable[str]
    ) -> bool:
        return not context.draining and real.should_interrupt(checkpoint, seen_version, breakpoints, nodes)

    restart_passes_breakpoint(context)
    swap(context, should_interrupt=should_interrupt)

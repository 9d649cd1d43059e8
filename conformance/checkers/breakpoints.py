"""Static interrupts at the top level: one pause for each visit."""

from collections.abc import Iterable, Iterator

from ...spec.program import START, Program, programs_in
from ..merging import States
from ..record import Call, Record, Step
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    program = record.scenario.program
    if program.interrupt_before or program.interrupt_after:
        for step in record.steps:
            if not step.scope and step.tasks and not step.partial:
                yield from _check_paused(program, step)
    for call in record.calls:
        if call.is_calm and call.state and call.state.next:
            yield from _check_moved_on(record, call)


def names_any(breakpoints: tuple[str, ...], names: Iterable[str]) -> bool:
    return any(name in breakpoints or (breakpoints == ("*",) and name != START) for name in names)


def _check_paused(program: Program, step: Step) -> Iterator[Violation]:
    first = next(iter(step.tasks.values())).attempts[0]
    call = first.call
    # A goto adds its node to a step that the caller has already been shown.
    planned = (
        step.shown.next
        if step.shown
        else [t.node.name for t in step.tasks.values() if t.attempts[0].call is call]
    )
    # A later goto may add a task to the step before, if this one was never stored.
    earlier = step.previous.tasks.values() if step.previous else ()
    ran = [task.node.name for task in earlier if task.last_before(step.at)]
    if not names_any(program.interrupt_before, planned) and not names_any(program.interrupt_after, ran):
        return
    evidence = "a pause", f"{first.task.path} runs", first.task.path
    if step.shown:
        outcome = step.call.returned.outcome
        restarts = call.number == step.call.number + 1 and not (call.request.values or call.request.goto)
        if restarts and outcome in ("drained", "crashed"):
            clause = "breakpoint-pauses-once" if outcome == "drained" else "breakpoint-survives-crash"
            message = f"The call {outcome} at a breakpoint, and the restart passed it with no pause."
            yield Violation(clause, f"passed after it {outcome}", first.at, message, *evidence)
    elif not _starts_at(call, step, first is call.attempts[0]):
        message = f"The run passed the breakpoint at step {step.number} with no pause."
        yield Violation("breakpoint-pauses-once", "no pause", first.at, message, *evidence)


def _starts_at(call: Call, step: Step, is_first: bool) -> bool:
    if call.request.kind == "fork" or call.before.error:
        return is_first
    # An engine may store a Command as a checkpoint of its own, and run the waiting tasks from there.
    moved = is_first and not step.previous and (call.request.values or call.request.goto)
    return call.request.kind == "resume" and (call.before.checkpoint == step.checkpoint or bool(moved))


def _check_moved_on(record: Record, call: Call) -> Iterator[Violation]:
    assert call.state is not None
    if any(attempt.outcome == "interrupted" for attempt in call.attempts):
        return
    stuck = (
        call.request.kind == "resume"
        and call.state.checkpoint == call.before.checkpoint
        and not call.attempts
    )
    if stuck and record.calls[call.number - 1].is_calm:
        message = f"The resume ran nothing, and {', '.join(call.state.next)} still waits."
        yield Violation(
            "breakpoint-pauses-once", "paused again", call.until, message, "goes on", "pauses again"
        )
    elif not any(
        each.interrupt_before or each.interrupt_after for each in programs_in(record.scenario.program)
    ):
        message = (
            f"The call returned with {', '.join(call.state.next)} still to run, and nothing to pause for."
        )
        yield Violation("one-run-per-trigger", "left waiting", call.until, message, "runs", "skipped")

"""What tasks read: the state as the step began, with the caller's updates and nothing else."""

from collections.abc import Iterator

from ..merging import States, modelled
from ..record import Call, Record
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    for at, attempt, read in record.rereads:
        path = attempt.task.path
        message = f"The input of {path} changed while it ran."
        yield Violation("step-isolation", "input changed", at, message, attempt.read, read, path)
    untracked = any("untracked" in step.level.kinds.values() for step in record.steps)
    for call in record.calls:
        for attempt in call.attempts:
            task = attempt.task
            if not task.is_pulled or (expected := states.at(task.step, attempt.at)) is None:
                continue
            if (
                attempt.read == expected
                or (read := modelled(task.step.level.kinds, attempt.read)) == expected
            ):
                continue
            if any(sent.at < attempt.at for sent in record.commands.get(task.step.checkpoint, ())):
                message = (
                    f"{task.path} did not read the state with each of the caller's updates applied once."
                )
                yield Violation(
                    "caller-update-once", "wrong read", attempt.at, message, expected, read, task.path
                )
            else:
                message = f"{task.path} did not read the state that its step began with."
                yield Violation(
                    "step-isolation", "wrong read", attempt.at, message, expected, read, task.path
                )
        if untracked:
            yield from _check_untracked(call)
            yield from _check_untracked_state(record, call)


def _check_untracked_state(record: Record, call: Call) -> Iterator[Violation]:
    kinds = record.scenario.program.kinds()
    for key, value in call.state.values.items() if call.state else ():
        if kinds[key] == "untracked" and not str(value).startswith("input"):
            message = f"The stored state holds the untracked key {key}."
            yield Violation("untracked-never-saved", "stored", call.until, message, None, value)


def _check_untracked(call: Call) -> Iterator[Violation]:
    if not call.number:
        return
    for attempt in call.attempts:
        kinds = attempt.task.step.level.kinds
        for key, value in attempt.read.items():
            # An input is stored whole until START has passed it on.
            if kinds.get(key) != "untracked" or str(value).startswith("input") or key in call.request.values:
                continue
            ends = [each.body for each in call.attempts if each.at < attempt.at]
            if not attempt.task.step.level.hides_tasks and not any(
                e and e.result and key in e.result.writes for e in ends
            ):
                path = attempt.task.path
                message = f"{path} read the untracked key {key}, which nothing had written in this call."
                yield Violation("untracked-never-saved", "read back", attempt.at, message, None, value, path)

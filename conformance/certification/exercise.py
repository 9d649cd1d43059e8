"""Which clauses a run put to the test.

A run counts for a clause only if it reached the situation that the clause speaks of, in a part of the
run that was still being judged. Having the feature somewhere in its program is not enough.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ...spec.clauses import CLAUSES
from ...spec.program import LIST_KINDS, ONE_STEP_KINDS, REDUCER_KINDS
from ...spec.trace import OUT_OF_STEPS, Answered, Asked, Ended
from ..checkers.breakpoints import names_any
from ..checkers.failures import is_fatal
from ..checkers.progress import stopped_by_cancel, unsaved_under_drain
from ..checkers.streams import streams_state
from ..judge import Verdict, sound_until
from ..merging import States, find_conflict
from ..record import Attempt, Call, Record, Step, Task

_MERGING_KINDS = LIST_KINDS | REDUCER_KINDS


def exercised_by(verdict: Verdict, until: int) -> set[str]:
    """By the calls that had ended before event `until`."""
    record = verdict.record
    assert record is not None
    calls = [call for call in record.calls if call.until < until]
    if not calls:
        return set()
    until = calls[-1].until + 1
    states = States(record)
    found = set(_in_history(record, until))
    for call in calls:
        found.update(_in_call(record, call), _in_dialogue(call))
        for attempt in call.attempts:
            found.update(_in_attempt(attempt, until))
    for earlier, later in pairwise(calls):
        found.update(_at_breakpoint(record, earlier, later))
    for step in record.steps:
        if step.at < until:
            found.update(_within_step(record, step, until), _between_steps(states, step))
    found.update(
        clause
        for clause, other, limit in verdict.comparisons
        if _was_compared(clause, record, other, min(until, limit))
    )
    return found


def judged_until(verdict: Verdict) -> int:
    """The event at which the run left its course, or the part that the spec covers."""
    assert verdict.record is not None
    upsets = [each for each in verdict.violations if not CLAUSES[each.clause].reports_only]
    return sound_until(verdict.record, upsets)


def _in_call(record: Record, call: Call) -> Iterator[str]:
    top = [attempt for attempt in call.attempts if not attempt.parent]
    if top:
        yield from ("termination", "no-spurious-error")
    # A thread that has made more steps than the limit shows whether each call counts anew.
    if call.returned.error == OUT_OF_STEPS or (
        top and top[-1].task.step.number > record.scenario.recursion_limit
    ):
        yield "recursion-limit"
    if (
        call.had("drain")
        and call.state
        and names_any(record.scenario.program.interrupt_before, call.state.next)
    ):
        yield "breakpoint-pauses-once"
    if call.had("reject", "lose_ack"):
        yield "failure-surfaces"
    if call.had("cancel", "drain") and any(_leads_on(attempt.task) for attempt in top):
        yield "stop-is-honoured"
    if any(unsaved_under_drain(call)):
        yield "drain-loses-no-work"
    if "cancel-reason" in record.scenario.spellings and stopped_by_cancel(call):
        yield "cancel-reason-passed-on"
    reads_state = any(attempt.task.is_pulled for attempt in top)
    if reads_state and call.request.kind == "resume" and call.request.values:
        yield "caller-update-once"
    if reads_state and call.request.kind == "fork":
        yield "forks-isolated"
    if not call.is_calm or not top:
        return
    if call.state and call.returned.values:
        yield "stored-matches-live"
    for mode in record.scenario.streams:
        if any(chunk.mode == mode for chunk in call.chunks):
            yield f"stream-{mode}"
    if waiting := [attempt for attempt in top if attempt.outcome == "interrupted"]:
        yield "state-shows-waiting-tasks"
        if streams_state(record) and any(chunk.mode == "values" and chunk.data for chunk in call.chunks):
            yield "stream-values-whole"
        if any(other.task is not waiting[0].task and other.until > waiting[0].until for other in top):
            yield "interrupt-spares-siblings"


def _leads_on(task: Task) -> bool:
    return bool(task.node.edges or task.node.router or task.node.goto)


def _in_dialogue(call: Call) -> Iterator[str]:
    for _, event in call.dialogue:
        if isinstance(event, Answered):
            yield "answer-reaches-its-question"
        elif call.is_calm and call.returned.questions is not None:
            yield "questions-reported"
    asked = any(isinstance(event, Asked) for _, event in call.dialogue)
    if asked and any(reply.question not in call.pending for reply in call.request.replies):
        yield "stale-answer-ignored"


def _in_attempt(attempt: Attempt, until: int) -> Iterator[str]:
    task, kinds = attempt.task, attempt.task.step.level.kinds
    writes = _writes(attempt)
    if attempt.call.state and not task.step.scope and any(kinds.get(key) == "untracked" for key in writes):
        yield "untracked-never-saved"
    if attempt.router_read is not None:
        if writes:
            yield "router-sees-own-writes"
        if any(kinds.get(key) in ONE_STEP_KINDS and key not in writes for key in attempt.read):
            yield "router-sees-ephemeral"
    if task.part == "function" and task.saved_at and attempt.parent:
        again = attempt.parent.task.attempts[-1]
        if again.call is not attempt.call and again.at < until:
            yield "finished-not-rerun"
    if attempt.outcome != "failed":
        return
    if any(work.retries for work in task.definitions()):
        yield "retry-attempts"
    if is_fatal(attempt):
        yield "failure-surfaces"
        if _leads_on(task) or len(task.step.tasks) > 1:
            yield "failure-stops-step"
    elif task.handler and task.part == "node":
        yield "handler-absorbs-error"


def _writes(attempt: Attempt) -> list[str]:
    return list(attempt.body.result.writes) if attempt.body and attempt.body.result else []


def _at_breakpoint(record: Record, earlier: Call, later: Call) -> Iterator[str]:
    program, state = record.scenario.program, earlier.state
    if not state or not state.next or later.request.kind != "resume":
        return
    if any(attempt.task.step.checkpoint == state.checkpoint for attempt in earlier.attempts):
        return
    if earlier.is_calm and (program.interrupt_before or program.interrupt_after):
        yield "breakpoint-pauses-once"
    elif earlier.returned.outcome == "crashed" and names_any(program.interrupt_before, state.next):
        yield "breakpoint-survives-crash"


def _within_step(record: Record, step: Step, until: int) -> Iterator[str]:
    attempts = [each for task in step.tasks.values() for each in task.attempts if each.at < until]
    if len(attempts) < 2:
        return
    finished = [attempt for attempt in attempts if attempt.outcome == "returned"]
    if writer := min(filter(_writes, finished), key=lambda attempt: attempt.until, default=None):
        readers = (each for each in attempts if each.task.is_pulled and each.task is not writer.task)
        if any(reader.until > writer.until for reader in readers):
            yield "step-isolation"
    if find_conflict(step.level.kinds, [output.writes for output in record.outputs(step, until) or ()]):
        yield "conflict-rejected"
    last_call = max(attempt.call.number for attempt in attempts)
    for attempt in attempts:
        if attempt.call.number == last_call:
            continue
        if attempt.outcome in ("failed", "stopped"):
            yield "unfinished-reruns"
        elif attempt.outcome == "returned" and attempt.task.saved_at:
            yield "finished-handler-not-rerun" if attempt.task.part == "handler" else "finished-not-rerun"


def _between_steps(states: States, step: Step) -> Iterator[str]:
    if step not in states.predicted or step.previous is None:
        return
    level, outputs = step.level, states.outputs[step]
    if states.first_seen(step):
        written = Counter(key for output in outputs for key in output.writes if key in level.kinds)
        merged = [count for key, count in written.items() if level.kinds[key] in _MERGING_KINDS]
        before = states.initial.get(step.previous, {})
        if written:
            yield "writes-visible-next-step"
        if merged:
            yield "writes-apply-once"
        if any(count > 1 for count in merged):
            yield "merge-order"
        if step.tasks and any(level.kinds[key] in ONE_STEP_KINDS and key not in written for key in before):
            yield "ephemeral-lasts-one-step"
    if not step.tasks:
        return
    yield "one-run-per-trigger"
    pulled = [task.node for task in step.tasks.values() if task.is_pulled]
    if any(node.defer for node in pulled):
        yield "deferred-runs-last"
    if any(join.target == node.name for join in level.program.joins for node in pulled):
        yield "join-fires-once"
    if any(route.sends for output in outputs for route in output.routes):
        yield "one-task-per-send"
        triggered = [name for output in outputs for name in output.task.node.edges]
        triggered += [name for output in outputs for route in output.routes for name in route.to]
        if any(level.nodes[name].defer for name in triggered):
            yield "deferred-waits-for-sends"


def _in_history(record: Record, until: int) -> Iterator[str]:
    answered = Counter(
        (event.who.checkpoint, event.question)
        for call in record.calls
        for at, event in call.dialogue
        if at < until and isinstance(event, Answered)
    )
    if any(count > 1 for count in answered.values()):
        yield "answer-kept"
    if any(at < until for at, *_ in record.results):
        yield "call-gives-result"
    # A listing that ends the script comes after every call.
    limit = record.horizon if record.calls[-1].until < until else until
    listed = [at for at, history in record.histories if at < limit and history.snapshots]
    if listed:
        yield "stored-matches-live"
        if any(listed[0] < call.at < listed[-1] for call in record.calls):
            yield "checkpoint-immutable"


def _was_compared(clause: str, run: Record, other: Record, until: int) -> bool:
    """Whether the two runs differed in what the clause is about, and were compared past that point."""
    # Comparisons go op by op, and may end at one that does not return.
    settled: list[Call] = []
    for last in {call.op: call for call in run.calls}.values():
        if last.until >= until:
            break
        settled += [call for call in run.calls if call.op == last.op]
        if last.returned.outcome != "returned":
            break
    if not any(call.attempts for call in settled):
        return False
    if clause in ("recovery", "retry-like-resume"):
        return any(call.faults for call in settled) and settled[-1].returned.outcome == "returned"
    if clause == "order-independence":
        return any(ours != theirs for ours, theirs in zip(_order(run), _order(other), strict=False))
    if clause == "same-with-delta":
        attempts = (attempt for call in settled for attempt in call.attempts)
        kinds = {each.task.step.level.kinds.get(key) for each in attempts for key in _writes(each)}
        return not kinds.isdisjoint(("append", "delta"))
    if clause == "same-with-idle-sibling":
        return len(other.tasks) > len(run.tasks)
    return True


def _order(record: Record) -> Iterator[str]:
    return (event.who.task for event in record.trace.events if isinstance(event, Ended))

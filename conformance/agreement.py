"""Compares a run with the reference engine's under the same schedule, up to the first departure."""

from collections import Counter
from typing import Any

from ..spec.features import features_of
from ..spec.program import END
from ..spec.trace import OUT_OF_STEPS, Request, Snapshot
from ..spec.values import canonical, lasting
from .record import Call, Record
from .violation import Violation


def compare_with_reference(run: Record, reference: Record, until: int) -> Violation | None:
    used = features_of(run.scenario)
    for call, model in zip(run.calls, reference.calls, strict=False):
        request = call.request
        if call.until >= until or _described(request) != _described(model.request):
            return None
        if _goes_back(call) and ("thread-memory" in used or _origin(run, call) != _origin(reference, model)):
            # The spec does not say which state a subgraph's own thread has in the past.
            return None
        if request.kind == "update" and request.as_node is None and _blurs_last_node(run, call, used):
            return None
        if request.as_node == END and _goes_back(call) and _was_left_before(run, call):
            return None
        if _had_race(call) or _had_race(model):
            if not _resolved_alike(call, model, used):
                return None
            continue
        if request.kind == "fork" and OUT_OF_STEPS in (call.returned.error, model.returned.error):
            # Whether the fork's own checkpoint counts as a step differs between releases.
            return None
        expected, observed = _account(reference, model), _account(run, call)
        for aspect, wanted in expected.items():
            if aspect in observed and observed[aspect] != wanted:
                message = f"In call {call.number + 1}, this engine and the reference differ in the {aspect}."
                return Violation(
                    "agrees-with-reference", aspect, call.until, message, wanted, observed[aspect]
                )
    return None


def _blurs_last_node(run: Record, update: Call, used: frozenset[str]) -> bool:
    """Whether a node that a goto ran, or one that was dropped unfinished, counts as the last is left open.

    A later step of nodes that edges triggered settles it, unless the caller goes back before that step.
    """
    calls = run.calls[: update.number + 1]
    if update.request.within and "thread-memory" in used and update.number > 1:
        # A new visit drops the unfinished tasks of a subgraph with its own thread, which no request shows.
        return True
    blurring = [
        call
        for call in calls
        if call.request.goto
        or call.request.as_node == END
        or (call.request.kind == "invoke" and call.before.next)
    ]
    if not blurring or update.request.within:
        return bool(blurring)
    since = max([blurring[-1], *filter(_goes_back, calls)], key=lambda call: call.at)
    closed = [step.previous for step in run.steps if step.at < update.at and step.call.is_calm]
    return not any(
        not step.scope and step.at > since.at and any(task.is_pulled for task in step.tasks.values())
        for step in closed
        if step and step.checkpoint not in run.commands
    )


def _was_left_before(run: Record, closing: Call) -> bool:
    """An engine may keep what an update or a fork gave on the checkpoint it began at, where END finds it."""
    for call in run.calls[: closing.number]:
        request = call.request
        if (
            request.kind in ("update", "fork")
            and request.as_node != END
            and request.within == closing.request.within
        ):
            origin = request.checkpoint if _goes_back(call) else call.before.checkpoint
            # No snapshot shows which checkpoint was a subgraph's latest.
            if origin == closing.request.checkpoint or (request.within and not _goes_back(call)):
                return True
    return False


def _goes_back(call: Call) -> bool:
    return call.request.kind != "resume" and call.request.checkpoint is not None


def _described(request: Request) -> tuple[Any, ...]:
    replies = [(reply.question.text, reply.value) for reply in request.replies]
    return request.kind, request.values, request.goto, replies, request.bare, request.as_nodes, request.within


def _origin(record: Record, call: Call) -> tuple[Any, ...]:
    """The checkpoint that a call goes back to, in terms that both engines share."""
    history = [history for at, history in record.histories if at < call.at][-1].snapshots
    steps = [each for each in history if each.source in ("input", "loop", "update")]
    place = [each.checkpoint for each in steps].index(call.request.checkpoint)
    # Under `exit` durability, engines may have stored different checkpoints of a subgraph.
    return len(steps) - place, steps[place].source, call.request.within and steps[place].next


def _had_race(call: Call) -> bool:
    """A handled failure of a top-level node stops nothing, so it is no race."""
    return bool(call.faults) or any(
        attempt.outcome == "stopped"
        or (
            attempt.outcome == "failed"
            and (attempt.parent is not None or call.returned.outcome != "returned")
        )
        for attempt in call.attempts
    )


def _resolved_alike(call: Call, model: Call, used: frozenset[str]) -> bool:
    """Whether both stores took in the same things, so that later calls can still be compared."""
    request = call.request
    if "cache" in used or request.replies or (request.kind == "resume" and (request.values or request.goto)):
        return False
    return _aftermath(call) == _aftermath(model)


def _aftermath(call: Call) -> tuple[Any, ...]:
    steps = {attempt.task.step.checkpoint: attempt.task.step.number for attempt in call.attempts}
    ran = {attempt.task.path for attempt in call.attempts}
    saves = Counter(
        (save.kind, save.task, steps.get(save.checkpoint), save.final)
        for save in call.saves
        if save.kind == "checkpoint" or save.task in ran
    )
    ends = Counter((attempt.task.path, attempt.outcome) for attempt in call.attempts)
    return call.returned.outcome, saves, ends, call.state and _shown(call.state)


def _shown(state: Snapshot) -> dict[str, Any]:
    if state.error:
        return {"state": state.error}
    questions = [question.text for question in state.questions]
    return {"state": state.values, "next tasks": list(state.next), "questions": questions}


def _account(record: Record, call: Call) -> dict[str, Any]:
    # A cache may always miss.
    nodes = [each for each in call.attempts if not any(work.cached for work in each.task.definitions())]
    account: dict[str, Any] = {
        "outcome": call.returned.error or call.returned.outcome,
        "tasks run": sorted(each.task.path for each in nodes),
        "tasks' inputs": sorted(((each.task.path, each.read) for each in nodes), key=canonical),
    }
    if call.returned.values:
        account["result"] = lasting(record.scenario.program.kinds(), call.returned.values)
    # Whether a state with conflicting writes can be read, and what it shows of a handled task, is left open.
    state = call.state
    if state is None or state.error or (state.next and any(task.part == "handler" for task in record.tasks)):
        return account
    return account | _shown(state)

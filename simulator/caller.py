"""Plays a scenario's script against one thread, as a careful operator would."""

from math import inf
from typing import Any

from msgspec.structs import replace

from ..spec.paths import is_within, path_through
from ..spec.program import INPUT, kinds_at
from ..spec.scenario import Answer, Evict, Fork, Invoke, Op, ReadHistory, Resume, Scenario, Update
from ..spec.trace import (
    CONFLICT,
    FAULT_ERRORS,
    PLANNED,
    Evicted,
    HistoryRead,
    Question,
    Reply,
    Request,
    Returned,
    Snapshot,
    StateRead,
    Trace,
)
from ..spec.values import Values, shaped
from .driver import Driver
from .schedulers import Scheduler
from .stage import Stage
from .target import Target

_MAX_RECOVERY_CALLS = 12
# A cycle with a breakpoint in it can ask to be resumed for ever.
_MAX_FINISHING_OPS = 3


def simulate(
    target: Target, scenario: Scenario, scheduler: Scheduler, *, enough_events: float = inf
) -> Trace:
    """No op is begun after `enough_events`. The trace then has the scenario that was really played."""
    stage = Stage()
    with target.open(scenario, stage) as session:
        driver = Driver(scenario, session, stage, scheduler)
        played = _Caller(scenario, driver).play(enough_events)
        return Trace(
            played, stage.events.copy(), driver.moves, driver.wakeups, driver.in_default_order, stage.errors
        )


class _Caller:
    def __init__(self, scenario: Scenario, driver: Driver) -> None:
        self.scenario = scenario
        self.driver = driver
        self.stage = driver.stage
        self.state = Snapshot()
        self.returned = Returned("returned")
        self.questions: list[Question] = []
        self.last_replies: tuple[Reply, ...] = ()
        # An update in a subgraph drops its step's questions, though the graph above goes on showing them.
        self.dropped: set[Question] = set()

    def play(self, enough_events: float) -> Scenario:
        script = self.scenario.script
        for place in range(len(script) + _MAX_FINISHING_OPS):
            if self.returned.outcome == "hung" or (place >= len(script) and not self._has_more_to_do()):
                break
            if len(self.stage.events) > enough_events:
                return self.scenario.cut_after(place)
            self.stage.begin_op(place)
            if request := self._resolve(script[place] if place < len(script) else Answer()):
                self._see_through(request)
        return self.scenario

    def _has_more_to_do(self) -> bool:
        if not self.scenario.finishes or self.scenario.saver == "none":
            return False
        waiting = self.returned.outcome == "returned" and bool(self.state.next or self.questions)
        return waiting or self._was_struck()

    def _was_struck(self) -> bool:
        """Whether a fault ended the last call. The program's own errors would only come again."""
        return (
            self.returned.outcome in ("cancelled", "drained", "crashed")
            or self.returned.error in FAULT_ERRORS
        )

    def _see_through(self, request: Request) -> None:
        """Make a call and, after a fault, send again any input or answer that was not stored."""
        began_at = self.state.checkpoint
        ambiguous = request.bare and len(self.questions) > 1
        self._call(request)
        recovers = self.scenario.recovers and self.scenario.saver != "none" and request.kind != "update"
        if not recovers or not self._was_struck():
            return
        for _ in range(_MAX_RECOVERY_CALLS):
            lost = tuple([reply for reply in request.replies if reply.question in self.questions])
            if not self._was_struck() and not (lost and self.returned.outcome == "returned"):
                return
            if ambiguous or (request.kind == "invoke" and self.state.checkpoint == began_at):
                self._call(request, recovery=True)
            else:
                self._call(Request("resume", replies=lost), recovery=True)

    def _call(self, request: Request, *, recovery: bool = False) -> None:
        self.returned = self.driver.call(request, recovery=recovery)
        if request.within and request.kind == "update" and self.returned.error not in (CONFLICT, PLANNED):
            scope = path_through(request.within)
            self.dropped.update(each for each in self.state.questions if is_within(each.text, scope))
        if self.scenario.saver == "none" or self.returned.outcome == "hung":
            return
        self.state = self.driver.session.state()
        if not self.state.source and not self.state.error:
            # A placeholder that an engine keeps for its own ends holds no input to go on from.
            self.state = Snapshot()
        self.stage.log(StateRead(self.state))
        reported = self.returned.questions
        self.questions = sorted(self.state.questions if reported is None else reported)
        if self.dropped:
            self.dropped.difference_update(reported or ())
            self.questions = [each for each in self.questions if each not in self.dropped]

    def _resolve(self, op: Op) -> Request | None:
        """The call that this op comes to, given the state of the thread; None if it makes none."""
        if isinstance(op, Invoke):
            return Request("invoke", self._values(op.keys, "input"))
        if isinstance(op, Evict):
            self.driver.session.evict()
            self.stage.log(Evicted())
            return None
        if self.state.checkpoint is None and self.state.error is None:
            if op == self.scenario.script[0] and isinstance(op, Update):
                return self._update(op)
            # The first input was lost, so there is nothing to go on from.
            return self._resolve(self.scenario.script[0]) if isinstance(op, Resume | Answer) else None
        match op:
            case Resume():
                return Request("resume", self._values(op.update, "update"), op.goto)
            case Answer():
                return self._answer(op)
            case Update():
                return self._update(op)
            case Fork():
                if (checkpoint := self._look_back(op.back, op.within)) is None:
                    return None
                values = self._values(op.update, "update")
                return Request("fork", values, checkpoint=checkpoint, within=op.within)
            case ReadHistory():
                self._look_back(0)
                return None

    def _update(self, op: Update) -> Request | None:
        checkpoint = self._look_back(op.back, op.within) if op.back or op.within else None
        if op.within and checkpoint is None:
            return None
        values = self._values(op.keys, "input" if op.as_node == INPUT else "edit", op.within)
        return Request(
            "update",
            values,
            checkpoint=checkpoint if op.back else None,
            as_node=op.as_node,
            within=op.within,
            beside=op.beside,
        )

    def _answer(self, op: Answer) -> Request:
        request = Request("resume", self._values(op.update, "update"), op.goto)
        pending = self.questions
        if not pending:
            return request
        if op.repeat and self.last_replies:
            return replace(request, replies=self.last_replies)
        ranks = sorted({rank % len(pending) for rank in op.only}) or range(len(pending))
        replies = tuple([Reply(pending[rank], self._answer_value(op, rank)) for rank in ranks])
        checkpoint = self.state.checkpoint if op.name_checkpoint else None
        if op.bare and len(pending) == 1:
            self.last_replies = replies
            return replace(request, replies=replies, bare=True, checkpoint=checkpoint)
        if op.bare and not op.only:
            return Request("resume", replies=replies[:1], bare=True)
        self.last_replies = replies
        return replace(request, replies=replies, checkpoint=checkpoint)

    def _answer_value(self, op: Answer, rank: int) -> Any:
        text = f"answer{self.stage.op}.{rank}"
        return {"text": text, "false": False, "zero": 0, "object": {"answer": text}}[op.form]

    def _values(self, keys: tuple[str, ...], word: str, within: tuple[str, ...] = ()) -> Values:
        kinds = kinds_at(self.scenario.program, within) if keys else {}
        return {key: shaped(kinds[key], f"{word}{self.stage.op}") for key in keys}

    def _look_back(self, back: int, within: tuple[str, ...] = ()) -> int | None:
        history = self.driver.session.history(within)
        self.stage.log(HistoryRead(self.stage.op, history, within))
        # Releases differ on whether a replay saves a checkpoint of its own, so those are not counted.
        steps = [snapshot for snapshot in history if snapshot.source in ("input", "loop", "update")]
        return steps[min(back, len(steps) - 1)].checkpoint if steps else None

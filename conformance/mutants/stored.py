"""Bugs in what is stored, and in what the state and the history show of it."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...engine.checkpoint import Checkpoint, PendingWrites, Task
from ...engine.host import Process, Stored
from ...engine.records import Pending
from ...simulator.targets.reference.store import Store
from ...spec.effects import Failure
from ...spec.program import START
from ...spec.trace import SAVER_FAILED, Request, Snapshot
from .catalogue import mutant
from .seams import Front, Real, front, phase, saver

_STATE = "state-shows-waiting-tasks"


def _with_lists_of(checkpoint: Checkpoint, other: Checkpoint) -> Checkpoint:
    """As if the two shared the lists that their state keys hold."""
    held = checkpoint.channel_values
    shared: dict[str, Any] = {
        key: value
        for key, value in other.channel_values.items()
        if type(value) is list and key in held and not key.startswith("__")
    }
    return replace(checkpoint, channel_values=held | shared)


class _Remembering(Front):
    """Knows whether the last call carried answers, and the state before it."""

    answered = False
    before = Snapshot()

    def call(self, request: Request) -> None:
        self.answered = bool(request.replies)
        if self.answered:
            self.before = self.engine.state()
        self.engine.call(request)


@mutant(_STATE, "unreadable", front)
class StateFailsOnSendTasks(Front):
    """Reading the state looks tasks up by node name, and raises when two waiting tasks share one."""

    def state(self) -> Snapshot:
        state = self.engine.state()
        return state if len(set(state.next)) == len(state.next) else Snapshot(error="KeyError")


@mutant("no-spurious-error", "KeyError in history", front)
class HistoryFailsOnStart(Front):
    """Listing the checkpoints looks each task up among the graph's nodes, and START is not one of them."""

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        history = self.engine.history(within)
        return (Snapshot(error="KeyError"),) if any(START in each.next for each in history) else history


@mutant(_STATE, "question missing", phase("pending_questions"))
def state_shows_one_question(real: Real[list[Pending]], *arguments: Any) -> list[Pending]:
    """The state lists only the first of the questions that wait."""
    return real(*arguments)[:1]


@mutant("questions-reported", "listed twice", phase("pending_questions"))
def subgraph_question_is_listed_twice(
    real: Real[list[Pending]], tasks: Sequence[Task], pending: PendingWrites
) -> list[Pending]:
    """A question from inside a task is listed for the task that asked it, and again for its parent."""
    questions = real(tasks, pending)
    return questions + [each for each in questions if "|" in each.question]


@mutant(_STATE, "stale question", front)
class StateKeepsAnsweredQuestions(_Remembering):
    """A question stays in the state until its step closes, though it has been answered."""

    def state(self) -> Snapshot:
        state = self.engine.state()
        if self.answered and state.checkpoint == self.before.checkpoint:
            return replace(state, questions=tuple(sorted({*self.before.questions, *state.questions})))
        return state


@mutant(_STATE, "waiting task missing", front)
class AnsweredTaskLeavesNext(_Remembering):
    """A saved answer is taken for a result, so `next` is empty while the task asks something else."""

    def state(self) -> Snapshot:
        state = self.engine.state()
        return (
            replace(state, next=()) if self.answered and state.checkpoint == self.before.checkpoint else state
        )


@mutant(_STATE, "finished task listed", front)
class NextListsFinishedTasks(Front):
    """`next` names every task of the open step."""

    def state(self) -> Snapshot:
        state = self.engine.state()
        return replace(state, next=self.engine.history()[0].next) if state.next else state


@mutant("stored-matches-live", "latest state", front)
class StateIgnoresPendingWrites(Front):
    """The latest state leaves out what the finished tasks of the open step wrote."""

    def state(self) -> Snapshot:
        state = self.engine.state()
        return replace(state, values=self.engine.history()[0].values) if state.next else state


@mutant("stored-matches-live", "history", saver)
class HistorySharesLists(Store):
    """Checkpoints share their lists with the live state, so the history shows the newest items in all."""

    def list(self, namespace: str) -> list[Stored]:
        history = super().list(namespace)
        return [
            Stored(_with_lists_of(each.checkpoint, history[0].checkpoint), each.pending) for each in history
        ]


@mutant("stored-matches-live", "history", front)
class SubgraphHistoryHasNoValues(Front):
    """A subgraph's checkpoints are read without its own channels, so they seem to hold nothing."""

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        history = self.engine.history(within)
        return tuple(replace(each, values={}) for each in history) if within else history


@mutant("checkpoint-immutable", "changed", saver)
class ForkWritesToItsOrigin(Store):
    """A run from an old checkpoint appends to that checkpoint's own lists."""

    origin: int | None = None

    def load(self, scope: str, namespace: str, checkpoint: int | None) -> Process[Stored | None]:
        if not namespace:
            self.origin = checkpoint
        return super().load(scope, namespace, checkpoint)

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        yield from super().put(scope, namespace, checkpoint)
        if self.origin is not None and not namespace:
            saved = self.checkpoints[namespace]
            saved[self.origin] = _with_lists_of(saved[self.origin], checkpoint)


@mutant("forks-isolated", "wrong read", saver)
class ForkReadsNewestLists(Store):
    """Lists are stored by key and not by version, so an old checkpoint loads with the newest."""

    def load(self, scope: str, namespace: str, checkpoint: int | None) -> Process[Stored | None]:
        stored = yield from super().load(scope, namespace, checkpoint)
        latest = self.get(namespace)
        if stored is None or latest is None:
            return stored
        return Stored(_with_lists_of(stored.checkpoint, latest.checkpoint), stored.pending)


@mutant("forks-isolated", "wrong task", saver)
class ForkRestartsItsSubgraph(Store):
    """A fork gives a subgraph's task a new id, under which the subgraph finds none of its checkpoints."""

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        if not (scope and checkpoint.source == "fork"):
            yield from super().put(scope, namespace, checkpoint)


@mutant("stored-matches-live", "subgraph not listed", front)
class SubgraphHistoryIsEmpty(Front):
    """A subgraph's checkpoints are looked for under another namespace than they were saved in."""

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        return () if within else self.engine.history()


@mutant("writes-visible-next-step", "wrong value", saver)
class SavesPastFailedSave(Store):
    """Only changed keys are stored, and a failed save goes unnoticed until the next has been stored."""

    gap: Checkpoint | None = None

    def put(self, scope: str, namespace: str, checkpoint: Checkpoint) -> Process[None]:
        gap, self.gap = self.gap, None
        if gap and not namespace:
            lost = {key for key, version in checkpoint.channel_versions.items() if version == gap.version}
            held = {key: value for key, value in checkpoint.channel_values.items() if key not in lost}
            yield from super().put(scope, namespace, replace(checkpoint, channel_values=held))
            raise Failure(SAVER_FAILED)
        try:
            yield from super().put(scope, namespace, checkpoint)
        except Failure:
            if namespace or not any(key.startswith("branch:") for key in checkpoint.channel_values):
                raise
            self.gap = checkpoint


@mutant("stored-matches-live", "history's next", front)
class HistoryHidesFinishedTasks(Front):
    """The history leaves finished tasks out of `next`, as only the latest state should."""

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        history = self.engine.history(within)
        return (*history[:1], *(replace(each, next=()) for each in history[1:]))

"""Reads a trace into a `Record`, working out which step follows which."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from ..spec.paths import index_of, node_of, path_through, scope_of
from ..spec.profile import Profile
from ..spec.program import START, Program, Subgraph, subgraph_of
from ..spec.program import Call as CallAction
from ..spec.trace import (
    Actor,
    Answered,
    Asked,
    Called,
    ChildReturned,
    Chunk,
    Emitted,
    Ended,
    Evicted,
    Faulted,
    FunctionsReturned,
    HistoryRead,
    Request,
    Reread,
    Returned,
    Saved,
    Snapshot,
    Started,
    StateRead,
    Trace,
)
from ..spec.values import Values, lasting
from .record import Attempt, Call, Level, Record, Step, Task


def read_trace(trace: Trace, profile: Profile) -> Record:
    reader = _Reader(trace, profile)
    handlers = _Reader.HANDLERS
    for at, event in enumerate(trace.events):
        handlers[type(event)](reader, at, event)
    return reader.record


def _level(program: Program) -> Level:
    nodes = {node.name: node for node in program.nodes}
    return Level(program, program.kinds(), nodes, any(node.cached for node in program.nodes))


def _is_half_stored(update: Call) -> bool:
    """An update may be several saves. The caller is told that it failed, but not how far it got."""
    return {save.kind for save in update.saves} == {"writes"}


class _Run(NamedTuple):
    """One run of the subgraph of a task."""

    task: Task
    nth: int


class _Reader:
    call: Call

    def __init__(self, trace: Trace, profile: Profile) -> None:
        self.record = Record(trace, profile, horizon=len(trace.events))
        self.root = _level(trace.scenario.program)
        self.levels: dict[tuple[Level, str], Level] = {}
        self.steps: dict[int, Step] = {}
        self.forgotten: set[int] = set()
        self.tasks: dict[tuple[int, str], Task] = {}
        # The latest attempt at each path, which is the one that anything below that path runs in.
        self.current: dict[str, Attempt] = {}
        # The step that the top level (None) and each run of a subgraph is in, or has just left.
        self.cursors: dict[_Run | None, Step | None] = {}
        # Where the top level's cursor stood when each checkpoint was first read as the latest.
        self.cursor_at: dict[int | None, Step | None] = {None: None}
        self.state = Snapshot()
        # Once one of these has a result, whether it asks again is up to a cache, which may miss.
        self.cached_askers: set[Task] = set()
        # After an update as the input, START may be one of the next step's tasks, and no trace shows it.
        self.start_is_beside = False

    def called(self, at: int, event: Called) -> None:
        calls, request = self.record.calls, event.request
        reported = calls[-1].returned.questions if calls else None
        pending = self.state.questions if reported is None else reported
        origin = self._origin(request)
        self.call = Call(len(calls), at, event.op, request, event.recovery, self.state, pending, origin)
        calls.append(self.call)
        if not origin.error:
            self.start_is_beside = START in origin.next and len(origin.next) > 1
        if request.kind != "resume":
            self.cursors[None] = None
        elif request.values or request.goto:
            self.record.commands.setdefault(self.state.checkpoint, []).append(self.call)
            # There is no telling which checkpoint it went to, or what its task should read beside START.
            if self.state.error or (request.goto and self.state.source in ("input", "fork")):
                self.record.horizon = min(self.record.horizon, at)
        if request.kind == "fork" and request.values and request.checkpoint == self.state.checkpoint:
            # An engine may take that for a Command to the latest checkpoint, which it also is.
            self.record.horizon = min(self.record.horizon, at)
        if request.within:
            # The subgraph's next step starts from what the caller made, and not from its last one.
            scope = path_through(request.within)
            self._forget_runs(lambda owner: owner.path == scope)
        if request.kind == "fork":
            latest = self.record.histories[-1][1].snapshots[0].checkpoint
            if self.record.profile.resumes_at_latest and request.checkpoint == latest:
                self.record.horizon = min(self.record.horizon, at)
            self.forgotten.update(self.steps)
            self.steps, self.tasks, self.cursor_at = {}, {}, {None: None}

    def started(self, at: int, event: Started) -> None:
        who = event.who
        if event.part == "router":
            if attempt := self._attempt(who):
                attempt.router_read, attempt.router_at = event.read, at
            return
        scope = scope_of(who.task)
        parent = self.current[scope] if scope else None
        if parent and event.part == "function":
            step, node = parent.task.step, parent.task.node
        else:
            step = self._enter_step(at, who, scope, parent)
            node = step.level.nodes[node_of(who.task)]
        task = self.tasks.get((who.checkpoint, who.task))
        if task is None:
            task = Task(who.task, event.part, node, step, index_of(who.task))
            self.tasks[who.checkpoint, who.task] = task
            self.record.tasks.append(task)
            if event.part != "function":
                step.tasks[who.task] = task
        elif self._restarts_children(task.attempts[-1]):
            self.record.horizon = min(self.record.horizon, at)
        elif (subgraph := subgraph_of(node)) and subgraph.memory == "none":
            # It begins afresh, so its next step does not follow the last one that we saw.
            self._forget_runs(lambda owner: owner is task)
        attempt = self.current[who.task] = Attempt(task, self.call, at, event.read, parent)
        task.attempts.append(attempt)
        self.call.attempts.append(attempt)

    def ended(self, at: int, event: Ended) -> None:
        if attempt := self._attempt(event.who):
            attempt.until = at
            if event.part == "router":
                attempt.router = event
            else:
                attempt.body = event
            if not (event.part == "node" and event.outcome == "returned" and attempt.task.node.router):
                attempt.end, attempt.outcome = event, event.outcome
                if event.outcome == "returned" and attempt.task in self.cached_askers:
                    self.record.horizon = min(self.record.horizon, at + 1)

    def reread(self, at: int, event: Reread) -> None:
        if attempt := self._attempt(event.who):
            self.record.rereads.append((at, attempt, event.read))

    def spoke(self, at: int, event: Asked | Answered) -> None:
        self.call.dialogue.append((at, event))
        task = self.tasks.get((event.who.checkpoint, event.who.task))
        if task and any(work.cached for work in task.definitions()):
            self.cached_askers.add(task)

    def functions_returned(self, at: int, event: FunctionsReturned) -> None:
        for path, given in event.results.items():
            if function := self.tasks.get((event.who.checkpoint, path)):
                self.record.results.append((at, event.who.task, function, given))

    def child_returned(self, at: int, event: ChildReturned) -> None:
        if attempt := self._attempt(event.who):
            self._close(at, _Run(attempt.task, attempt.child_runs), event.output)
            attempt.child_runs += 1

    def saved(self, at: int, event: Saved) -> None:
        self.call.saves.append(event)
        if event.final and event.acknowledged and (task := self.tasks.get((event.checkpoint, event.task))):
            task.saved_at.append(at)

    def emitted(self, at: int, event: Emitted) -> None:
        self.call.emitted.append(event)

    def chunk(self, at: int, event: Chunk) -> None:
        self.call.chunks.append(event)

    def faulted(self, at: int, event: Faulted) -> None:
        assert event.move.action != "release"
        self.call.faults.append((at, event.move.action))

    def returned(self, at: int, event: Returned) -> None:
        self.call.returned = event
        self.call.returned_at = self.call.until = at
        if self.record.scenario.saver == "none" and event.values is not None:
            self._close(at, None, event.values)

    def state_read(self, at: int, event: StateRead) -> None:
        state = self.state = self.call.state = event.snapshot
        self.call.until = at
        if self.call.request.kind == "update" and self.call.faults and _is_half_stored(self.call):
            self.record.horizon = min(self.record.horizon, self.call.faults[0][0])
        checkpoint = state.checkpoint
        if state.error:
            return
        if checkpoint in self.steps:
            step = self.cursors[None] = self.steps[checkpoint]
            if not step.tasks and self.call.is_calm and checkpoint not in self.record.commands:
                step.shown_again = step.shown_again or (at, state)
        elif checkpoint in self.cursor_at:
            self.cursors[None] = self.cursor_at[checkpoint]
        elif state.source == "loop":
            self._new_step(at, "", self.root, checkpoint, state.step + 1, None).shown = state
        else:
            self.cursors[None] = self.cursor_at[checkpoint] = None

    def history_read(self, at: int, event: HistoryRead) -> None:
        self.record.histories.append((at, event))

    def evicted(self, at: int, event: Evicted) -> None:
        pass

    def _origin(self, request: Request) -> Snapshot:
        if request.kind != "fork":
            return self.state if request.kind == "resume" else Snapshot()
        listed = self.record.histories[-1][1].snapshots
        return next(each for each in listed if each.checkpoint == request.checkpoint)

    def _attempt(self, who: Actor) -> Attempt | None:
        """None for the router that `update_state` runs."""
        task = self.tasks.get((who.checkpoint, who.task)) if self.call.request.kind != "update" else None
        return task.attempts[-1] if task else None

    def _forget_runs(self, of: Callable[[Task], bool]) -> None:
        self.cursors = {run: step for run, step in self.cursors.items() if not (run and of(run.task))}

    def _restarts_children(self, earlier: Attempt) -> bool:
        if not self.record.profile.retry_restarts_children or earlier.call is not self.call:
            return False
        actions = [action for work in earlier.task.definitions() for action in work.does]
        return any(isinstance(action, CallAction | Subgraph) for action in actions)

    def _enter_step(self, at: int, who: Actor, scope: str, parent: Attempt | None) -> Step:
        owner = _Run(parent.task, parent.child_runs) if parent else None
        if step := self.steps.get(who.checkpoint):
            self.cursors[owner] = step
            return step
        return self._new_step(
            at, scope, self._level_in(parent and parent.task), who.checkpoint, who.step, owner
        )

    def _level_in(self, owner: Task | None) -> Level:
        if owner is None:
            return self.root
        key = (owner.step.level, owner.node.name)
        if key not in self.levels:
            subgraph = subgraph_of(owner.node)
            assert subgraph is not None
            self.levels[key] = _level(subgraph.program)
        return self.levels[key]

    def _new_step(
        self, at: int, scope: str, level: Level, checkpoint: int | None, number: int, owner: _Run | None
    ) -> Step:
        previous = self.cursors.get(owner)
        # A crash can take a run back to an earlier checkpoint.
        while previous and previous.number >= number:
            previous = previous.previous
        partial = checkpoint in self.forgotten or (self.start_is_beside and not scope)
        self.start_is_beside = False
        if previous and (previous.number != number - 1 or partial or not self._is_fully_known(previous)):
            previous = None
        step = self.cursors[owner] = Step(
            scope,
            level,
            checkpoint,
            number,
            at,
            self.call,
            previous,
            partial=partial,
            run=owner.nth if owner else 0,
        )
        self.record.steps.append(step)
        if checkpoint is not None:
            self.steps[checkpoint] = step
        return step

    def _is_fully_known(self, step: Step) -> bool:
        """A task that a goto added goes with it, if a fault keeps the goto from being stored."""
        commands = self.record.commands.get(step.checkpoint, ())
        return (
            bool(step.tasks)
            and not step.partial
            and not any(call.request.goto and call.faults for call in commands)
        )

    def _close(self, at: int, owner: _Run | None, output: Values) -> None:
        """A run that has returned its output has closed its last step."""
        last = self.cursors.get(owner)
        if last and last.tasks and not last.level.hides_tasks:
            end = self._new_step(at, last.scope, last.level, None, last.number + 1, owner)
            end.shown = Snapshot(values=lasting(last.level.kinds, output))

    HANDLERS: ClassVar[dict[type, Callable[[Any, int, Any], None]]] = {
        Called: called,
        Started: started,
        Ended: ended,
        Reread: reread,
        Asked: spoke,
        Answered: spoke,
        FunctionsReturned: functions_returned,
        ChildReturned: child_returned,
        Saved: saved,
        Emitted: emitted,
        Chunk: chunk,
        Faulted: faulted,
        Returned: returned,
        StateRead: state_read,
        HistoryRead: history_read,
        Evicted: evicted,
    }

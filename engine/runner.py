"""The middle phase of a step: running its tasks side by side, and recording each as it ends."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from ..spec.behaviour import run_router, run_work
from ..spec.effects import (
    Behaviour,
    CallAll,
    Cancelled,
    Failure,
    FunctionCall,
    Gate,
    Interrupt,
    InvokeChild,
    ParentCommand,
    Signal,
    Stream,
)
from ..spec.paths import HANDLER
from ..spec.program import Function, Retry, Sleep
from ..spec.scenario import StreamMode
from ..spec.schedule import NODE_TIMEOUT, RETRY_INTERVAL, STEP_TIMEOUT
from ..spec.trace import NODE_TIMED_OUT, STEP_TIMED_OUT, Chunk, Result
from ..spec.values import Values, fingerprint
from .checkpoint import NO_WRITES, RETURN, Checkpoint, PendingWrites, Task, Writes, marker, without_untracked
from .graph import Graph
from .host import Crew, Process, supervise
from .persistence import Persistence
from .phases import Context
from .planning import prepare_call_task, prepare_handler_task
from .records import GraphInterrupt, Pending, interrupt_id, is_finished

# Runs a task's subgraph to its end, for the nth time. The loop supplies it, since that is another loop.
RunChild = Callable[[Task, InvokeChild, int], Process[Values]]
# One try at a task, given the answers that it has had. It leaves its writes in the task.
Attempt = Callable[[Task, list[Any]], Process[None]]


class PregelRunner(Struct):
    context: Context
    graph: Graph
    scope: str
    checkpoint: Checkpoint
    pending: PendingWrites
    persistence: Persistence
    run_child: RunChild

    def tick(self, tasks: list[Task]) -> Process[None]:
        """Run the tasks that are not done, adding any handlers to the list. Raises unless all finish."""
        queue = deque([task for task in tasks if not task.done])
        signals: list[Signal] = []
        crew = Crew()
        timeout = STEP_TIMEOUT if self.graph.program.step_timeout else None
        if len(queue) == 1 and timeout is None:
            yield from self._work(queue, tasks, signals, crew)
        elif queue:
            for _ in range(min(len(queue), self.context.scenario.max_concurrency or len(queue))):
                self.context.host.spawn(crew, self._work(queue, tasks, signals, crew))
            if not (yield from supervise(self.context.host, crew, timeout)):
                signals.append(Failure(STEP_TIMED_OUT))
        if signals and (outcome := self.context.phases.step_outcome(signals)):
            raise outcome

    def _work(
        self, queue: deque[Task], tasks: list[Task], signals: list[Signal], crew: Crew
    ) -> Process[None]:
        while queue:
            task = queue.popleft()
            signal = yield from self._run_node(task)
            if signal is None:
                continue
            if task.done:
                handler, profile = prepare_handler_task(task), self.context.profile
                # It may have finished before, in a call that failed to save the node's error.
                recorded = {} if profile.reruns_finished_handlers else self.pending
                tasks += self.context.phases.restore([handler], recorded, profile)
                queue.extendleft(() if handler.done else (handler,))
                continue
            signals.append(signal)
            if isinstance(signal, Cancelled):
                queue.clear()
            elif self.context.phases.stops_siblings(signal):
                queue.clear()
                if self.context.profile.siblings == "cancel":
                    self.context.host.cancel(crew)

    def _run_node(self, task: Task) -> Process[Signal | None]:
        """Run a task and commit it. A task that is `done` in spite of a signal goes to its handler."""
        node = self.graph.nodes[task.name]
        if node.spec is None:
            task.writes = [*task.input.items(), *node.edges]
            self._commit(task, None, [])
            return None
        spec, in_handler = node.spec, task.path[-1] == HANDLER
        streams = self.context.scenario.streams
        if "tasks" in streams:
            self._report(task, "tasks", "start")
        answers = self._recall(task)
        if in_handler:
            signal = yield from self._try(self._attempt_handler, task, answers, (), cached=False)
        else:
            attempt = self._attempt_in_time if spec.timeout else self._attempt_node
            signal = yield from self._try(attempt, task, answers, spec.retries, cached=spec.cached)
        handled = signal is not None and self.context.phases.goes_to_handler(
            spec, signal, in_handler=in_handler
        )
        if signal and not (handled and self.context.profile.keeps_partial_writes):
            task.writes = []
        self._commit(task, signal, answers, handled=handled)
        if "tasks" in streams:
            self._report(task, "tasks", "end")
        if signal is None and "updates" in streams:
            self._report(task, "updates", None)
        return signal

    def _try(
        self, attempt: Attempt, task: Task, answers: list[Any], retries: tuple[Retry, ...], *, cached: bool
    ) -> Process[Signal | None]:
        """Take the task's writes from the cache, or make attempts until one counts."""
        key = (f"{self.graph.name}|{task.name}", fingerprint(task.input)) if cached else None
        if key and key in self.context.cache:
            task.writes = self.context.cache[key]
            return None
        attempts = 0
        try:
            while True:
                attempts += 1
                task.writes = []
                try:
                    yield from attempt(task, answers)
                    break
                except Failure as failure:
                    if not self.context.phases.should_retry(retries, failure, attempts):
                        raise
                yield Sleep(RETRY_INTERVAL)
        except Signal as signal:
            return signal.caught()
        if key:
            self.context.cache[key] = task.writes
        return None

    def _attempt_node(self, task: Task, answers: list[Any]) -> Process[None]:
        graph, log = self.graph, self.context.host.log
        node = graph.nodes[task.name]
        assert node.spec is not None
        kinds = graph.parent_kinds if node.spec.to_parent else graph.kinds
        result = yield from self._perform(
            run_work(node.spec, kinds, task.who, task.input, log), task, answers
        )
        if result.to_parent:
            raise ParentCommand(Result(result.writes, result.to, result.sends))
        task.writes = graph.result_writes(result) + node.edges
        if node.spec.router:
            view = self.context.phases.local_read(graph, self.checkpoint, task.writes, self.context.profile)
            route = yield from self._perform(
                run_router(node.spec.router, kinds, task.who, view, log), task, []
            )
            task.writes += graph.result_writes(route)

    def _attempt_in_time(self, task: Task, answers: list[Any]) -> Process[None]:
        crew = Crew()
        signals: list[Signal] = []

        def attempt() -> Process[None]:
            try:
                yield from self._attempt_node(task, answers)
            except Signal as signal:
                signals.append(signal)

        self.context.host.spawn(crew, attempt())
        if not (yield from supervise(self.context.host, crew, NODE_TIMEOUT)):
            task.writes = []
            raise Failure(NODE_TIMED_OUT)
        if signals:
            raise signals[0]

    def _attempt_handler(self, task: Task, answers: list[Any]) -> Process[None]:
        spec = self.graph.nodes[task.name].spec
        assert spec is not None and spec.handler is not None
        behaviour = run_work(spec.handler, self.graph.kinds, task.who, task.input, self.context.host.log)
        task.writes = self.graph.result_writes((yield from self._perform(behaviour, task, answers)))

    def _perform(self, behaviour: Behaviour, task: Task, answers: list[Any]) -> Process[Result]:
        """Step a behaviour to its end, carrying out each of its effects."""
        asked = invoked = 0
        try:
            effect = next(behaviour)
            while True:
                reply: Any = None
                try:
                    if isinstance(effect, Gate):
                        yield effect
                    elif isinstance(effect, Interrupt):
                        reply = self._answer(task, answers, asked, effect.question)
                        asked += 1
                    elif isinstance(effect, Stream):
                        self.context.emit(self.scope, Chunk("custom", effect.payload))
                    elif isinstance(effect, CallAll):
                        reply = yield from self._call_all(effect.calls, task)
                    elif isinstance(effect, Sleep):
                        yield effect
                    else:
                        reply = yield from self.run_child(task, effect, invoked)
                        invoked += 1
                except Signal as signal:
                    effect = behaviour.throw(signal)
                else:
                    effect = behaviour.send(reply)
        except StopIteration as stop:
            return stop.value

    def _answer(self, task: Task, answers: list[Any], asked: int, question: str) -> Any:
        """A resumed task starts from the top, so its questions are matched to answers by order."""
        if asked < len(answers):
            return answers[asked]
        answer = self.context.phases.find_answer(self.context.answers, task.id, asked)
        if answer is None:
            raise GraphInterrupt([Pending(interrupt_id(task.id, asked), question)])
        answers.append(answer)
        return answer

    def _call_all(self, calls: list[FunctionCall], caller: Task) -> Process[list[str]]:
        """Each call is a task of this step, with a record of its own, so a resume reuses its result."""
        crew = Crew()
        signals: dict[str, Signal] = {}
        tasks = [prepare_call_task(caller, call) for call in calls]
        for call, task in zip(calls, tasks, strict=True):
            if not is_finished(self.pending.get(task.id, [])):
                self.context.host.spawn(crew, self._run_function(call, task, signals))
        yield from supervise(self.context.host, crew)
        in_order = [signals[task.id] for task in tasks if task.id in signals]
        if in_order:
            raise next((signal for signal in in_order if isinstance(signal, Failure)), in_order[0])
        return [marker(self.pending[task.id], RETURN) for task in tasks]

    def _run_function(self, call: FunctionCall, task: Task, signals: dict[str, Signal]) -> Process[None]:
        function, answers = call.function, self._recall(task)
        attempt = partial(self._attempt_function, function)
        signal = yield from self._try(attempt, task, answers, function.retries, cached=function.cached)
        self._commit(task, signal, answers)
        if signal:
            signals[task.id] = signal
        elif "updates" in self.context.scenario.streams:
            self.context.emit(self.scope, Chunk("updates", marker(task.writes, RETURN), function.name))

    def _attempt_function(self, function: Function, task: Task, answers: list[Any]) -> Process[None]:
        behaviour = run_work(function, {}, task.who, task.input, self.context.host.log)
        task.writes = [(RETURN, (yield from self._perform(behaviour, task, answers)).token)]

    def _recall(self, task: Task) -> list[Any]:
        record = self.pending.get(task.id)
        return self.context.phases.recall_answers(record) if record else []

    def _commit(
        self, task: Task, signal: Signal | None, answers: list[Any], *, handled: bool = False
    ) -> None:
        task.done = signal is None or handled
        record: Writes = self.context.phases.commit(task, signal, answers, handled)
        if untracked := self.graph.untracked:
            finished, record = is_finished(record), without_untracked(record, untracked)
            if finished and not is_finished(record):
                record = [(NO_WRITES, None), *record]
        self.pending[task.id] = record
        self.persistence.put_writes(task.who.task, self.checkpoint.id, task.id, record)

    def _report(self, task: Task, mode: StreamMode, data: str | None) -> None:
        name = task.name + HANDLER if task.path[-1] == HANDLER else task.name
        told = data or {key: value for key, value in task.writes if key in self.graph.kinds}
        self.context.emit(self.scope, Chunk(mode, told, name))

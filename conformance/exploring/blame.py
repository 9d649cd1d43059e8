"""Whether the engine broke its own promises in a run, by the checkers that `fuzz` uses.

Each graph invocation in the run, top-level or nested, is retold as the trace of a program that has only the
nodes' names. The checkers of which tasks run again need no more than that.
"""

from collections.abc import Iterator

from ...simulator.application.run import Attempt, Event, Run, Stored
from ...simulator.application.script import node_name
from ...simulator.stage import Numbering
from ...spec import trace
from ...spec.profile import Profile
from ...spec.program import Node, Program
from ...spec.scenario import Scenario
from ...spec.schedule import Label, Move
from ..checkers import reruns
from ..merging import States
from ..recorder import read_trace
from .differences import shown
from .problems import Problem

_HANDLER = "__error_handler__"


def engine_problem(run: Run, subjects: frozenset[str]) -> Problem | None:
    return next(_engine_problems(run, subjects), None)


def _engine_problems(run: Run, subjects: frozenset[str]) -> Iterator[Problem]:
    for change in run.changes:
        if change.cause == "engine":
            sources, _, target = change.key.removeprefix("join:").rpartition(":")
            yield Problem(
                "stored-matches-live",
                subjects,
                f"LangGraph went on changing its record of the join into {target} while it was being saved.",
                (("when handed over", shown(change.before)), ("when saved", shown(change.after))),
                advice=f"The graph is exposed because it joins {sources.replace('+', ' and ')}, and saves in "
                'the background. With durability="sync" each save is awaited.',
                blame="engine",
            )
    for namespace in dict.fromkeys(attempt.namespace for attempt in run.attempts if not attempt.is_call):
        retelling = _Retelling(run, namespace)
        record = read_trace(retelling.retold(), Profile())
        for violation in reruns.check(record, States(record)):
            # A retry of the node around a subgraph may start the subgraph afresh.
            if violation.task and not (namespace and violation.clause == "one-run-per-trigger"):
                tries = retelling.attempts[violation.task]
                path = tries[0].path
                message = violation.message.replace(violation.task, path, 1)
                advice = f"The graph is exposed because {path} has finished when its step is resumed."
                if any(each.in_router for each in tries):
                    message = message.replace("in its body", "in its router")
                    advice = (
                        f"The graph is exposed because the router after {path} waits, and so "
                        "can fail or be cancelled. Do that work in the node, and only read in the router."
                    )
                yield Problem(
                    violation.clause,
                    subjects,
                    f"LangGraph is at fault: {message}",
                    advice=advice,
                    blame="engine",
                )


class _Retelling:
    def __init__(self, run: Run, namespace: str) -> None:
        self._run = run
        self._namespace = namespace
        self._checkpoints = Numbering()
        self._latest = trace.Snapshot()
        own = [each for each in run.attempts if each.namespace == namespace and not each.is_call]
        # What follows a handled failure is for the handler to say.
        self._handled = {
            (each.checkpoint, each.node.removeprefix(_HANDLER)) for each in own if _HANDLER in each.node
        }
        names = Numbering()
        self._actors = {
            each.task_id: trace.Actor(
                f"task{names.number(each.task_id)}", self._checkpoints.number(each.checkpoint), each.step
            )
            for each in own
            if _HANDLER not in each.node
        }
        self.attempts: dict[str, list[Attempt]] = {}
        for each in own:
            if each.task_id in self._actors:
                self.attempts.setdefault(self._actors[each.task_id].task, []).append(each)

    def retold(self) -> trace.Trace:
        program = Program((), tuple(Node(node_name(name)) for name in self.attempts))
        events = [retold for event in self._run.events for retold in self._retell(event)]
        return trace.Trace(Scenario(program), events, [], [])

    def _retell(self, event: Event) -> Iterator[trace.Event]:
        if event.what == "call":
            yield trace.Called(0, trace.Request("invoke" if event.detail.startswith("input") else "resume"))
        elif event.what == "outcome":
            yield trace.Returned(event.detail)
            yield trace.StateRead(self._latest)
        elif event.what == "fault" and event.detail[0].action == "crash":
            yield trace.Faulted(Move("crash", Label(0, "", "node", 0)))
        elif event.what == "stored" and event.detail.namespace == self._namespace:
            yield from self._stored(event.detail)
        elif event.what == "began" and (who := self._actors.get(event.detail.task_id)):
            yield trace.Started(who, "node", {})
        elif event.what == "ended" and (who := self._actors.get(event.detail[0].task_id)):
            attempt: Attempt = event.detail[0]
            if attempt.outcome == "returned":
                yield trace.Ended(who, "node", "returned", trace.Result({}))
            elif (attempt.checkpoint, attempt.node) in self._handled:
                yield trace.Ended(who, "node", "returned", trace.Result({}, to_parent=True))
            elif attempt.outcome != "running":
                yield trace.Ended(who, "node", attempt.outcome)

    def _stored(self, stored: Stored) -> Iterator[trace.Event]:
        number = self._checkpoints.number(stored.checkpoint)
        if stored.task_id is None:
            self._latest = trace.Snapshot(number, stored.step, stored.source)
        elif who := self._actors.get(stored.task_id):
            yield trace.Saved("writes", who.task, number, acknowledged=True, final=True)

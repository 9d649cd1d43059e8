"""Whether the engine broke its own promises in a run.

Each graph invocation in the run, top-level or nested, is retold as the trace of a program that has only the
nodes' names. `fuzz`'s checkers of which tasks run again need no more than that. Its others must know what
each node does, so the faults that they would catch are told here by their signs.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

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
from .divergence import Divergence
from .problems import Problem

_HANDLER = "__error_handler__"


class _Fault(NamedTuple):
    clause: str
    message: str
    # What exposes the graph to it.
    advice: str
    evidence: tuple[tuple[str, str], ...] = ()


def engine_problem(symptom: Problem, run: Run, plain: Run, start: Divergence | None) -> Problem | None:
    """`start` is where the run first parts from the plain one."""
    if symptom.clause.startswith("graph-effect"):
        # Only a task that is wrongly run again excuses a repeat.
        faults = _repeated_handlers(run) if _HANDLER in symptom.message else _wrong_reruns(run)
    else:
        faults = chain(
            _late_saves(run), _starved_calls(run), _wrong_reruns(run), _lost_visits(run, plain, start)
        )
    if (fault := next(faults, None)) is None:
        return None
    evidence = ("so", symptom.message), *symptom.evidence, *fault.evidence
    return Problem(
        fault.clause, symptom.subjects, fault.message, evidence, advice=fault.advice, blame="engine"
    )


def _late_saves(run: Run) -> Iterator[_Fault]:
    resumed_from = set(_resumed_from(run))
    for change in run.changes:
        if change.cause != "engine" or change.checkpoint not in resumed_from:
            continue
        sources, _, target = change.key.removeprefix("join:").rpartition(":")
        what, cause, unit = (
            (f"its record of the join into {target}", f"it joins {sources.replace('+', ' and ')}", "")
            if change.key.startswith("join:")
            else (f"the Topic {change.key}", "that Topic accumulates", "items ")
        )
        yield _Fault(
            "stored-matches-live",
            f"LangGraph went on changing {what} while it was being saved.",
            f"The graph is exposed because {cause}, and it is saved in the background. "
            'With durability="sync" each save is awaited.',
            ((f"{unit}when made", shown(change.before)), (f"{unit}when saved", shown(change.after))),
        )


def _resumed_from(run: Run) -> Iterator[str]:
    latest: dict[str, str] = {}
    for event in run.events:
        if event.what == "stored" and event.detail.task_id is None:
            namespace, checkpoint = event.detail.namespace, event.detail.checkpoint
            latest[namespace] = max(latest.get(namespace, ""), checkpoint)
        elif event.what == "call":
            yield from latest.values()


def _repeated_handlers(run: Run) -> Iterator[_Fault]:
    saved: set[str] = set()
    for event in run.events:
        if event.what == "stored":
            saved.add(event.detail.task_id)
        elif event.what == "began" and _HANDLER in event.detail.node and event.detail.task_id in saved:
            yield _Fault(
                "finished-handler-not-rerun",
                f"LangGraph ran {event.task} again, though it had finished and been saved.",
                "The graph is exposed because that handler has an effect, and a sibling keeps its step open.",
            )


def _starved_calls(run: Run) -> Iterator[_Fault]:
    for caller in run.starved:
        yield _Fault(
            "termination",
            f"LangGraph never starts the @task that {caller} waits for.",
            f"The graph is exposed because {caller} keeps its worker meanwhile, and no other is free. "
            "Raise max_concurrency above the number of tasks that wait at once.",
        )


def _lost_visits(run: Run, plain: Run, start: Divergence | None) -> Iterator[_Fault]:
    """A subgraph with its own memory cannot tell which of its parent's visits a checkpoint belongs to."""
    if start is None or not run.resumed:
        return
    attempt = start.attempt
    advice = "The graph is exposed because that subgraph is compiled with checkpointer=True."
    if attempt.remembers and start.difference is None:
        yield _Fault(
            "recovery",
            f"LangGraph saved the subgraph of {attempt.path} ahead of its parent, and ran that visit again.",
            f'{advice} With durability="sync" the parent is saved first.',
        )
    elif start.how != "read" and _remembers_within(plain, attempt) and not _remembers_within(run, attempt):
        yield _Fault(
            "agrees-with-reference",
            f"On the resume, LangGraph took a new visit to {attempt.path} for the last, and ran nothing.",
            advice,
        )


def _remembers_within(run: Run, outer: Attempt) -> bool:
    return any(each.remembers and each.visit.startswith(f"{outer.visit}|") for each in run.attempts)


def _wrong_reruns(run: Run) -> Iterator[_Fault]:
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
                yield _Fault(violation.clause, f"LangGraph is at fault: {message}", advice)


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

"""The one thing that a script prints and compares.

It is as narrow as the violation allows, so that an engine may differ in anything else. The
violation's own evidence is used where it says enough; otherwise the good run is asked.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, cast

from attrs import evolve, frozen

from ...conformance.violation import Violation
from ...spec.paths import HANDLER
from ...spec.program import LASTING_KINDS
from ...spec.scenario import Scenario
from ...spec.trace import (
    REFUSED,
    Answered,
    Asked,
    ChildReturned,
    Chunk,
    Ended,
    Event,
    FunctionsReturned,
    HistoryRead,
    Reread,
    Returned,
    Snapshot,
    Started,
    StateRead,
)
from ...spec.values import Values
from .episodes import Episode, error_class
from .naming import ROUTER, Naming, payload_of, point_of, question_of
from .refusal import TooPlain
from .source import Code, call, literal

HANDLER_NODE = "__error_handler__"
# What `Fork` and `Update` count when they go back.
STEP_SOURCES = ("input", "loop", "update")


class Probe(NamedTuple):
    """A line in one body that appends to the script's list `seen`."""

    point: str
    kind: Literal["run", "step", "read", "reread", "answer", "output", "error", "untold", "results"]
    # A state key, or a question.
    subject: str = ""


@frozen
class Observation:
    """`expression` may use `result`, `state`, `history` and `seen`, as they are after the last call,
    `listing`, which is the error if the history cannot be read, and `shown`, the interrupts that the caller
    knew of before the call.
    """

    label: str
    expression: str
    expected: Any
    probe: Probe | None = None
    # The subgraph that `history` is of.
    within: tuple[str, ...] = ()


class Observer:
    def __init__(self, scenario: Scenario, violation: Violation, bad: Episode, naming: Naming) -> None:
        self.scenario = scenario
        self.program = scenario.program
        self.violation = violation
        self.bad = bad
        self.event: Event = bad.events[min(violation.at - bad.at, len(bad.events) - 1)]
        self.naming = naming

    def observe(self, good: Episode | None) -> Observation:
        for found in (
            self._from_evidence(good),
            self._rerun(good),
            self._from_difference(good) if good else (),
        ):
            for observation in found:
                return (
                    evolve(observation, within=self.event.within)
                    if isinstance(self.event, HistoryRead)
                    else observation
                )
        raise TooPlain("nothing that a program can see of this call differs from the good run")

    def compare_with_twin(self) -> Observation:
        """Twins are both run, so nothing is expected beforehand."""
        violation = self.violation
        expected, observed = violation.expected, violation.observed
        match violation.symptom:
            case "outcome":
                return Observation("how the call ends", "ending(result)", None)
            case "questions":
                return Observation(
                    "the pending interrupts", "sorted(i.value for i in state.interrupts)", None
                )
            case "next":
                return Observation("state.next", "sorted(state.next)", None)
            case _:
                source = "state.values" if self.bad.state else "result"
                for key, _ in self._differing(expected or {}, observed or {}):
                    return Observation(f"{key} in {source}", self._value(source, key), None)
        raise TooPlain("the twins differ in nothing that a program can see")

    def _from_evidence(self, good: Episode | None) -> Iterator[Observation]:
        violation, event = self.violation, self.event
        clause, expected, observed = violation.clause, violation.expected, violation.observed
        if clause == "termination":
            yield Observation("the call hangs", 'result == "hung"', False)
        elif isinstance(event, FunctionsReturned):
            probe = Probe(point_of(event.who.task), "results")
            yield Observation(f"{probe.point} gets its functions' own results", "all(seen)", True, probe)
        elif clause == "cancel-reason-passed-on":
            end = next(
                each
                for each in self.bad.all(Ended)
                if each.who.task == violation.task and each.outcome == "stopped"
            )
            probe = Probe(point_of(end.who.task, end.part), "untold")
            yield Observation(
                f"{probe.point} is cancelled without the caller's reason", "any(seen)", False, probe
            )
        elif isinstance(event, Returned) and clause == "no-spurious-error" and event.error == REFUSED:
            # To show the other questions would be as good a fix as to take the answer.
            refused = f"ending(result) == {literal(self.bad.ending)} and len(shown) == 1"
            yield Observation("the answer to the only question shown is refused", refused, False)
        elif isinstance(event, Returned) and clause in ("no-spurious-error", "handler-absorbs-error"):
            ending = self.bad.ending
            # A right engine may come to the same error by another way.
            if not good or good.ending != ending:
                yield Observation(f"the call {ending}", f"ending(result) == {literal(ending)}", False)
        elif isinstance(event, Returned) and clause == "failure-surfaces":
            raised = 'ending(result) not in ("returned", "raised GraphDrained")'
            yield Observation("the failure is raised to the caller", raised, True)
        elif isinstance(event, Ended) and clause in ("no-spurious-error", "failure-surfaces"):
            yield self._error_inside(event)
        elif isinstance(event, Started) and clause == "deferred-waits-for-sends":
            point, step = point_of(event.who.task), event.who.step
            label = f"{point} runs in step {step}, beside the Sends"
            # The Sends may be to this very node.
            sent = sum(each.who.step == step for each in self.bad.starts(point)) - 1
            yield Observation(label, f"seen.count({step}) > {sent}", False, Probe(point, "step"))
        elif isinstance(event, StateRead) and event.snapshot.error and clause == "state-shows-waiting-tasks":
            error = error_class(event.snapshot.error)
            yield Observation(f"get_state raises {error}", f"type(state).__name__ == {literal(error)}", False)
        elif isinstance(event, HistoryRead) and clause == "no-spurious-error":
            error = error_class(observed)
            raised = f"type(listing).__name__ == {literal(error)}"
            yield Observation(f"get_state_history raises {error}", raised, False)
        elif violation.symptom == "subgraph not listed":
            yield Observation("the subgraph's checkpoints are listed", "bool(history)", True)
        elif isinstance(event, HistoryRead) and violation.symptom == "history's next":
            for snapshot, source in self._stored(event):
                if sorted(snapshot.next) == sorted(observed):
                    yield from _counts(f"next of step {snapshot.step}", f"{source}.next", expected, observed)
        elif clause in ("questions-reported", "state-shows-waiting-tasks"):
            yield from self._report()
        elif clause == "stream-values-whole":
            key = next(iter(expected))
            held = f"[{self._value('c', key)} is not None for c in {call('chunks', 'values')}]"
            yield Observation(f"{key} stays in the values stream", f"{held} == sorted({held})", True)
        elif clause.startswith("stream-"):
            yield from self._stream(clause.removeprefix("stream-"))
        elif isinstance(event, Answered):
            probe = Probe(point_of(event.who.task), "answer", question_of(event.question))
            alike = [each for each in self._answers(self.bad, probe) if each.answer == event.answer]
            rightly = sum(each.question != event.question for each in alike)
            label = f"times that {probe.subject} is answered with {event.answer!r}"
            yield Observation(label, call("seen.count", event.answer), rightly, probe)
        elif clause == "untracked-never-saved":
            held = event.read if isinstance(event, Started) else cast(Snapshot, self.bad.state).values
            yield from self._values({}, {key: value for key, value in held.items() if value == observed})
        elif isinstance(expected, dict) and isinstance(observed, dict) and not self._is_surplus(good):
            yield from self._values(cast(Values, expected), cast(Values, observed))

    def _is_surplus(self, good: Episode | None) -> bool:
        """The task that read wrongly does not run in the good run, where it would read nothing."""
        event = self.event
        # After a fault, the two runs may rightly have different work left.
        if not good or self.bad.called.recovery or not isinstance(event, Started):
            return False
        return not good.starts(point_of(event.who.task, event.part))

    def _error_inside(self, end: Ended) -> Observation:
        probe = Probe(point_of(end.who.task, end.part), "error")
        ends = [each for each in self.bad.all(Ended) if point_of(each.who.task, each.part) == probe.point]
        if end.error:
            error = error_class(end.error)
            return Observation(
                f"{error} is raised inside {probe.point}", f"{literal(error)} in seen", False, probe
            )
        failures = sum(each.outcome == "failed" for each in ends)
        signals = literal(["GraphInterrupt", "ParentCommand", "GraphDrained"])
        heard = f"sum(name not in {signals} for name in seen) > {failures}"
        return Observation(f"the failure in its subgraph is raised in {probe.point}", heard, True, probe)

    def _differing(self, expected: Values, observed: Values) -> Iterator[tuple[str, Any]]:
        for key in dict.fromkeys([*observed, *expected]):
            wanted = self.naming.rename(expected.get(key))
            if wanted != self.naming.rename(observed.get(key)):
                yield key, wanted

    def _value(self, source: str, key: str) -> str:
        if self.program.style == "entrypoint":
            return f"{source} if isinstance({source}, str) else None"
        return call("value", Code(source), key)

    def _values(self, expected: Values, observed: Values) -> Iterator[Observation]:
        event = self.event
        for key, wanted in self._differing(expected, observed):
            if isinstance(event, Started | Reread | ChildReturned):
                part = event.part if isinstance(event, Started) else "node"
                point = point_of(event.who.task, part)
                alike = [
                    each
                    for each in self.bad.all(type(event))
                    if point_of(each.who.task, getattr(each, "part", "node")) == point
                ]
                nth = [each is event for each in alike].index(True)
                if isinstance(event, Reread):
                    probe = Probe(point, "reread", key)
                    yield Observation(f"{key} changes while {point} runs", "any(seen)", False, probe)
                    continue
                kind, verb = ("read", "reads") if isinstance(event, Started) else ("output", "gets back")
                expression = f"seen[{nth}] if len(seen) > {nth} else {literal('nothing: it did not run')}"
                yield Observation(
                    f"what {point} {verb} for {key}", expression, wanted, Probe(point, kind, key)
                )
            elif isinstance(event, HistoryRead):
                for snapshot, stored in self._stored(event):
                    if snapshot.values.get(key) == observed.get(key):
                        label = f"{key} in the stored checkpoint of step {snapshot.step}"
                        yield Observation(label, self._value(f"{stored}.values", key), wanted)
            else:
                from_result = isinstance(event, Returned) or self.violation.symptom == "result"
                source = "result" if from_result else "state.values"
                if self.violation.symptom == "latest state":
                    # Either of the two may be the one that is wrong.
                    wanted = Code(self._value("result", key))
                yield Observation(f"{key} in {source}", self._value(source, key), wanted)

    def _stored(self, read: HistoryRead) -> Iterator[tuple[Snapshot, str]]:
        """The checkpoints of the step that the violation names, each with the script's way to it."""
        for snapshot in read.snapshots:
            if f" step {snapshot.step} " in self.violation.message:
                alike = [each for each in read.snapshots if each.step == snapshot.step][::-1]
                stored = f'[s for s in history if s.metadata["step"] == {snapshot.step}]'
                yield snapshot, f"{stored}[{-1 - alike.index(snapshot)}]"

    def _report(self) -> Iterator[Observation]:
        violation = self.violation
        expected, observed = violation.expected, violation.observed
        if "task" in violation.symptom:
            yield from _counts("state.next", "state.next", expected, observed)
            return
        by_call = violation.message.startswith("The call")
        teller = "the call's interrupts" if by_call else "state.interrupts"
        listed = f"[i.value for i in {reported_interrupts(self.scenario) if by_call else 'state.interrupts'}]"
        if violation.symptom == "question missing":
            # A task that waits on several questions need only show one.
            owner = point_of(violation.task or "")
            own = sorted(
                {
                    question_of(text)
                    for text in expected
                    if point_of(text.rpartition("?")[0].partition("|")[0]) == owner
                }
            )
            shown = sum(question_of(text) in own for text in observed)
            expression = f"sum(text in {literal(own)} for text in {listed}) > {shown}"
            yield Observation(f"the question of {violation.task} is among {teller}", expression, True)
            return
        rightly = [question_of(text) for text in set(observed) if text in expected]
        for text, count in (Counter(map(question_of, observed)) - Counter(rightly)).items():
            allowed = sum(question_of(each) == text for each in set(expected))
            label = f"a stale or repeated {text} is among {teller}"
            limit = allowed if allowed < rightly.count(text) + count else rightly.count(text)
            yield Observation(label, f"{listed}.count({literal(text)}) > {limit}", False)

    def _stream(self, mode: str) -> Iterator[Observation]:
        violation, rename = self.violation, self.naming.rename
        expected, observed = violation.expected, violation.observed
        chunks, label = call("chunks", mode), f"the {mode} stream"
        if mode == "custom":
            wanted, told = list(map(payload_of, expected)), list(map(payload_of, observed))
            yield from _counts(label, chunks, wanted, told)
            for task in dict.fromkeys(text.rpartition("!")[0] + "!" for text in wanted):
                own = [text for text in wanted if text.startswith(task)]
                if own != [text for text in told if text.startswith(task)]:
                    yield Observation(label, f"[c for c in {chunks} if c.startswith({literal(task)})]", own)
        elif mode == "tasks":
            test = "in" if "start" in violation.symptom else "not in"
            names = f'[c["name"] for c in {chunks} if "input" {test} c]'
            label = f"the {'starts' if test == 'in' else 'ends'} in {label}"
            wanted, told = Counter(map(_node_name, expected)), list(map(_node_name, observed))
            yield from _counts(label, names, wanted.elements(), [each for each in told if each in wanted], 1)
        elif mode == "updates":
            yield from self._updates(chunks)
        elif mode == "values":
            keys = [key.name for key in self.program.keys if key.kind in LASTING_KINDS]
            shown = f"[[{', '.join(self._value('c', key) for key in keys)}] for c in {chunks}]"
            for state in reversed(rename(expected)):
                if state not in rename(observed):
                    row = literal([state.get(key) for key in keys])
                    yield Observation(f"{label} shows {state}", f"{row} in {shown}", True)
        elif isinstance(expected, int):
            ids = f'{{c["config"]["configurable"]["checkpoint_id"] for c in {chunks}}}'
            yield Observation(f"{label} reports {expected} checkpoints", f"len({ids}) >= {expected}", True)
        else:
            told = [each.data for each in self.bad.all(Chunk) if each.mode == mode]
            for key, wanted in self._differing(expected, observed):
                nth = [each.get(key) for each in told].index(observed.get(key))
                yield Observation(f"{key} in {label}", self._value(f'{chunks}[{nth}]["values"]', key), wanted)

    def _updates(self, chunks: str) -> Iterator[Observation]:
        expected, observed = self.violation.expected, self.violation.observed
        fresh = f'[name for c in {chunks} if "__metadata__" not in c for name in c]'
        if self.violation.symptom == "a function too many":
            rightly = Counter[str](expected) & Counter[str](observed)
            yield from _counts("the updates stream", fresh, rightly.elements(), observed)
            return
        wanted, told = ([_node_name(name) for name, _ in each] for each in (expected, observed))
        yield from _counts("the updates stream", fresh, wanted, told)
        for name in dict.fromkeys(name for name, _ in expected):
            own, shown = ([data for by, data in each if by == name] for each in (expected, observed))
            for nth, (data, other) in enumerate(zip(own, shown, strict=False)):
                node = literal(_node_name(name))
                source = f"[c[{node}] for c in {chunks} if {node} in c][{nth}]"
                for key, value in self._differing(data, other):
                    yield Observation(f"{key} in the update of {name}", self._value(source, key), value)

    def _rerun(self, good: Episode | None) -> Iterator[Observation]:
        """A task ran once too often, or too seldom. The good run may have settled a race otherwise."""
        violation = self.violation
        excess = isinstance(self.event, Started) and self.event.who.task == violation.task
        skipped = violation.observed in ("skipped", "no retry")
        if not violation.task or not (excess or skipped):
            return
        part = next((each for each in (ROUTER, HANDLER) if each[1:] in violation.symptom.split()), "")
        point = point_of(violation.task).removesuffix(part) + part
        runs = len(self.bad.starts(point))
        wanted = len(good.starts(point)) if good else runs
        if wanted > runs if skipped else wanted < runs:
            yield Observation(f"runs of {point}", "len(seen)", wanted, Probe(point, "run"))
        elif (
            skipped
            and good
            and runs == wanted > 0
            and (step := good.starts(point)[0].who.step) < self.bad.starts(point)[0].who.step
        ):
            yield Observation(f"{point} runs in step {step}", f"{step} in seen", True, Probe(point, "step"))
        elif skipped:
            label = f"{point} runs more than {runs} times" if runs else f"{point} runs"
            yield Observation(label, f"len(seen) > {runs}", True, Probe(point, "run"))
        elif good and runs == wanted and (step := self._step_of_its_own(good, point)) is not None:
            yield Observation(f"{point} runs in step {step}", f"{step} in seen", False, Probe(point, "step"))
        else:
            label = f"{point} runs as often as {runs} times" if runs > 1 else f"{point} runs"
            yield Observation(label, f"len(seen) >= {runs}", False, Probe(point, "run"))

    def _step_of_its_own(self, good: Episode, point: str) -> int | None:
        """A step in which it ran, and does not in the good run."""
        rightly = {each.who.step for each in good.starts(point)}
        return next((each.who.step for each in self.bad.starts(point) if each.who.step not in rightly), None)

    def _from_difference(self, good: Episode) -> Iterator[Observation]:
        bad, violation = self.bad, self.violation
        task = point_of(violation.task) if violation.task else None
        if isinstance(self.event, Asked):
            probe = Probe(point_of(self.event.who.task), "answer", question_of(self.event.question))
            wanted, given = ([each.answer for each in self._answers(run, probe)] for run in (good, bad))
            if wanted != given:
                yield Observation(f"the answers that {probe.subject} gets", "seen", wanted, probe)
        elif task:
            yield from self._runs(good, [task])
        aspects = {
            "outcome": self._ending(good),
            "next tasks": self._waiting(good),
            "questions": self._questions(good),
            "tasks run": self._runs(good, self._points(good)),
            "tasks' inputs": self._reads(good),
        }
        yield from aspects.get(violation.symptom, ())
        for aspect in ("outcome", "tasks run", "tasks' inputs", "next tasks", "questions"):
            yield from aspects[aspect]
        if isinstance(self.event, Asked) and violation.observed == "asked again":
            probe = Probe(point_of(self.event.who.task), "answer", question_of(self.event.question))
            answer = violation.expected
            yield Observation(f"{probe.subject} gets {answer!r}", f"{literal(answer)} in seen", True, probe)

    def _points(self, good: Episode) -> list[str]:
        started = [*good.all(Started), *self.bad.all(Started)]
        return list(dict.fromkeys(point_of(each.who.task, each.part) for each in started))

    def _ending(self, good: Episode) -> Iterator[Observation]:
        if good.ending != self.bad.ending:
            yield Observation("how the call ends", "ending(result)", good.ending)

    def _runs(self, good: Episode, points: list[str]) -> Iterator[Observation]:
        for point in points:
            if (wanted := len(good.starts(point))) != len(self.bad.starts(point)):
                yield Observation(f"runs of {point}", "len(seen)", wanted, Probe(point, "run"))

    def _reads(self, good: Episode) -> Iterator[Observation]:
        for point in self._points(good):
            runs = [
                [each.read for each in run.starts(point) if each.part != "function"]
                for run in (good, self.bad)
            ]
            for key in dict.fromkeys(key for reads in runs for read in reads for key in read):
                wanted, read = (
                    sorted(self.naming.rename([r.get(key) for r in each]), key=repr) for each in runs
                )
                if wanted != read:
                    probe = Probe(point, "read", key)
                    yield Observation(
                        f"what {point} reads for {key}", "sorted(seen, key=repr)", wanted, probe
                    )

    def _waiting(self, good: Episode) -> Iterator[Observation]:
        if good.state and self.bad.state:
            yield from _counts("state.next", "state.next", good.state.next, self.bad.state.next)

    def _questions(self, good: Episode) -> Iterator[Observation]:
        if good.state and self.bad.state:
            wanted, told = ([question_of(q.text) for q in s.questions] for s in (good.state, self.bad.state))
            yield from _counts("state.interrupts", "[i.value for i in state.interrupts]", wanted, told)

    def _answers(self, run: Episode, probe: Probe) -> list[Answered]:
        return [each for each in run.all(Answered) if question_of(each.question) == probe.subject]


def reported_interrupts(scenario: Scenario) -> str:
    return "streamed_interrupts()" if scenario.streams else "interrupts(result)"


def _counts(label: str, items: str, expected: Any, observed: Any, ways: int = 2) -> Iterator[Observation]:
    """Of an item that is missing or, looking both `ways`, one too many."""
    wanted, told = Counter[str](expected), Counter[str](observed)
    for item in [*(wanted - told), *((told - wanted) if ways == 2 else ())]:
        yield Observation(f"times that {item} is in {label}", call(f"{items}.count", item), wanted[item])


def _node_name(name: str) -> str:
    return HANDLER_NODE + name.removesuffix(HANDLER) if name.endswith(HANDLER) else name

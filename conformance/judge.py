"""Judges one run: by its own invariants, then against a twin and against the reference."""

from math import inf

from attrs import define, field

from ..simulator.caller import simulate
from ..simulator.schedulers import Scheduler
from ..simulator.schedulers.replay import ReplayScheduler
from ..simulator.target import Target
from ..simulator.targets.reference import ReferenceTarget
from ..spec.clauses import CLAUSES
from ..spec.errors import BadInput
from ..spec.features import features_of
from ..spec.scenario import Scenario
from ..spec.schedule import Schedule
from ..spec.trace import Trace
from .agreement import compare_with_reference
from .cases import cases_like
from .checkers import CHECKERS
from .merging import States
from .record import Record
from .recorder import read_trace
from .twins import compare_twins, recoverable_until
from .variations import VARIATIONS
from .violation import Violation


@define
class Verdict:
    trace: Trace
    # In order. Only the last can be one that derails the run, since what follows it proves nothing.
    violations: list[Violation]
    # The run that this one was found to differ from, if that is the violation.
    twin: Trace | None = None
    # Node executions, those of twins included.
    tasks: int = 0
    record: Record | None = None
    # Each comparison that was set up: its clause, the other run, and the event that it stopped at.
    comparisons: list[tuple[str, Record, int]] = field(factory=list[tuple[str, Record, int]])

    def dismantle(self) -> None:
        """For a verdict whose records will not be read again."""
        if self.record:
            self.record.dismantle()
        for _, other, _ in self.comparisons:
            other.dismantle()


def judge(
    target: Target,
    scenario: Scenario,
    scheduler: Scheduler,
    *,
    use_twin: bool = True,
    use_reference: bool = True,
    enough_events: float = inf,
) -> Verdict:
    cases = cases_like(target, scenario, scheduler)
    record = read_trace(simulate(target, scenario, scheduler, enough_events=enough_events), target.profile)
    verdict = Verdict(record.trace, check_invariants(record), tasks=record.trace.count_tasks(), record=record)
    for unmet in filter(None, (directed.check(record) for directed in cases)):
        # A checker that has spoken by then names the cause.
        if not any(each.at <= unmet.at for each in verdict.violations):
            verdict.violations = [unmet]
    until = sound_until(record, verdict.violations)
    if any(violation.clause == "termination" for violation in verdict.violations):
        _refuse_if_endless(target, record.trace)
    if until and record.calls[0].until < until:
        comparison = _Comparison(target, record, verdict, until)
        violation = comparison.with_twin() if use_twin and scenario.twin != "none" else None
        if violation is None and use_reference and target != ReferenceTarget(profile=target.profile):
            violation = comparison.with_reference()
        if violation:
            verdict.violations = [each for each in verdict.violations if each.at <= violation.at] + [
                violation
            ]
    return verdict


def check_invariants(record: Record) -> list[Violation]:
    states = States(record)
    found = [violation for checker in CHECKERS for violation in checker(record, states)]
    if not found:
        return found
    kept: dict[tuple[str, str], Violation] = {}
    # What shows at one event is one thing, however many checkers see it.
    first_at = {(violation.at, violation.level == "MUST"): violation for violation in reversed(found)}
    for _, violation in sorted(first_at.items()):
        if violation.at >= record.horizon:
            break
        kept.setdefault((violation.clause, violation.symptom), violation)
        if not CLAUSES[violation.clause].reports_only and violation.clause not in record.profile.departures():
            break
    return list(kept.values())


def sound_until(record: Record, violations: list[Violation]) -> int:
    """Comparisons stop at a violation, or they would report its consequences as something new."""
    declared = record.profile.departures() if violations else frozenset[str]()
    upsets = [
        each.at
        for each in violations
        if each.clause not in declared and not each.clause.startswith("stream-")
    ]
    return min([record.horizon, *upsets])


def first_difference(one: Trace, other: Trace) -> int:
    """The first event that differs, or else the last that both have."""
    pairs = enumerate(zip(one.events, other.events, strict=False))
    last = min(len(one.events), len(other.events)) - 1
    return next((at for at, (ours, theirs) in pairs if ours != theirs), last)


def _refuse_if_endless(target: Target, trace: Trace) -> None:
    """A program that is too big for a call's budget of moves hangs on any engine."""
    reference = simulate(
        ReferenceTarget(profile=target.profile), trace.scenario, ReplayScheduler(trace.moves)
    )
    if any(getattr(event, "outcome", None) == "hung" for event in reference.events):
        raise BadInput("the program makes too many tasks in one call; do its Sends multiply in a cycle?")


@define
class _Comparison:
    target: Target
    record: Record
    verdict: Verdict
    until: int

    def with_twin(self) -> Violation | None:
        record, scenario = self.record, self.record.scenario
        if scenario.twin == "replay":
            return self._with_replay()
        struck = [call for call in record.calls if call.faults]
        if struck:
            until = min(self.until, recoverable_until(record))
            retried = all(call.returned.outcome == "returned" and not call.had("drain") for call in struck)
            clause = (
                "retry-like-resume" if retried and any(call.had("fail") for call in struck) else "recovery"
            )
            return self._with(clause, self.target, scenario, until) if until > struck[0].at else None
        if scenario.twin in VARIATIONS:
            clause, vary = VARIATIONS[scenario.twin]
            target = self.target.counterpart() if scenario.twin == "threads" else self.target
            varied = vary(scenario)
            if target and varied and (target.features == _ALL or features_of(varied) <= target.features):
                violation = self._with(clause, target, varied, self.until)
                # The twin ran in the default order, which may be all that made the difference.
                return violation and (
                    self._with("order-independence", self.target, scenario, self.until) or violation
                )
        if record.trace.in_default_order:
            return None
        return self._with("order-independence", self.target, scenario, self.until)

    def with_reference(self) -> Violation | None:
        trace = self.record.trace
        model = self._run(ReferenceTarget(profile=self.target.profile), trace.scenario, tuple(trace.moves))
        self.verdict.comparisons.append(("agrees-with-reference", model, self.until))
        violation = compare_with_reference(self.record, model, self.until)
        if violation:
            self.verdict.twin = model.trace
        return violation

    def _with(self, clause: str, target: Target, scenario: Scenario, until: int) -> Violation | None:
        twin = self._run(target, scenario, ())
        self.verdict.comparisons.append((clause, twin, until))
        violation = compare_twins(clause, self.record, twin, until)
        # A twin that is wrong in itself is no yardstick; a seed of its own will report it.
        if violation is None or sound_until(twin, check_invariants(twin)) < twin.horizon:
            return None
        self.verdict.twin = twin.trace
        return violation

    def _with_replay(self) -> Violation | None:
        trace = self.record.trace
        rerun = self._run(self.target, trace.scenario, tuple(trace.moves))
        self.verdict.comparisons.append(("deterministic-replay", rerun, self.until))
        again = rerun.trace
        if again.events == trace.events:
            return None
        at = first_difference(trace, again)
        self.verdict.twin = again
        message = "A second run under the same schedule went differently."
        return Violation(
            "deterministic-replay", "differs", at, message, repr(again.events[at]), repr(trace.events[at])
        )

    def _run(self, target: Target, scenario: Scenario, schedule: Schedule) -> Record:
        trace = simulate(target, scenario, ReplayScheduler(schedule))
        self.verdict.tasks += trace.count_tasks()
        return read_trace(trace, target.profile)


_ALL = ReferenceTarget().features

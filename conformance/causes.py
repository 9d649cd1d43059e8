"""Tells a new bug from another hit of a known one, without running anything.

A cause is a clause, the way it was broken, and the features that its shrunk case still needs. A hit
that used all those features is put down to it. A rare bug that breaks the same clause in the same
way still surfaces, on the seeds where the swarm has switched one of those features off.
"""

from attrs import evolve, frozen

from ..spec.features import features_of
from ..spec.scenario import Answer, FaultPlan
from ..spec.schedule import Case
from ..spec.trace import Called, HistoryRead, Trace
from .violation import Violation

# Features that set off the same code in an engine, so that shrinking ends on any one of them by chance.
_ALIKE = {
    "planned-failure": "fail",
    "abort": "fail",
    "lose_ack": "reject",
    "any": "ephemeral",
    "topic": "ephemeral",
    "interrupt-after": "interrupt-before",
}


@frozen
class Cause:
    clause: str
    symptom: str
    features: frozenset[str]

    def explains(self, hit: "Cause") -> bool:
        return (self.clause, self.symptom) == (hit.clause, hit.symptom) and self.features <= hit.features


def cause_of(clause: str, symptom: str, case: Case) -> Cause:
    features = features_of(case.scenario, case.schedule) - {"saver"}
    return Cause(clause, symptom, frozenset(_ALIKE.get(feature, feature) for feature in features))


def cut_at(trace: Trace, violation: Violation) -> Case:
    """The case that makes this run up to the end of the op in which the violation shows."""
    ops = [event.op for event in trace.events[: violation.at + 1] if isinstance(event, Called | HistoryRead)]
    count = ops[-1] + 1
    script = (trace.scenario.script + (Answer(),) * count)[:count]
    scenario = evolve(trace.scenario, script=script, finishes=False, faults=FaultPlan())
    return Case(scenario, tuple(move for move in trace.moves if move.gate.op < count))

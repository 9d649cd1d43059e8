"""Tells a new bug from another hit of a known one, without running anything.

A cause is a clause, the way it was broken, and the features that its shrunk case still needs. A hit
that used all those features is put down to it. A rare bug that breaks the same clause in the same
way still surfaces, on the seeds where the swarm has switched one of those features off.

One bug can still shrink to several causes, which are then told by their essence: what they need
besides some way to stop a run part-way.
"""

from collections.abc import Iterator

from attrs import evolve, field, fields, frozen

from ..spec.clauses import CLAUSES
from ..spec.features import FEATURES, features_of
from ..spec.program import Node, programs_in, routes_of
from ..spec.scenario import FaultPlan, Scenario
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
# Every engine has these, so they are no features. They tell apart bugs that need no feature at all.
TRAITS = {
    "fan-out": "parallel tasks",
    "list-write": "a write to a list reducer",
    "tight-limit": "a low recursion limit",
}
_STOPS = frozenset({"ask", "interrupt-before", "fail", "cancel", "drain"})
_STREAMS = frozenset(feature for feature in FEATURES if feature.startswith("stream-"))
# It says only that no other clause spoke, so it can be one more sign of a bug that another names.
_CATCH_ALL = "agrees-with-reference"


@frozen
class Cause:
    clause: str
    symptom: str
    features: frozenset[str]
    # The other clauses and symptoms that its shrunk case shows.
    companions: frozenset[tuple[str, str]] = field(default=frozenset[tuple[str, str]](), eq=False)

    @property
    def sign(self) -> tuple[str, str]:
        return self.clause, self.symptom

    def needs(self) -> list[str]:
        return [(FEATURES | TRAITS)[feature] for feature in sorted(self.features)]

    def explains(self, hit: "Cause") -> bool:
        return self.sign == hit.sign and self.features <= hit.features

    def covers(self, other: "Cause") -> bool:
        """Whether another shrunk cause is this one over again."""
        if self.explains(other):
            return True
        essence = self._essence()
        if not essence:
            return False
        if self.sign == other.sign:
            return essence <= other._essence()
        is_vaguer = other.clause == _CATCH_ALL != self.clause
        go_together = other.sign in self.companions or self.sign in other.companions
        return (
            (is_vaguer or go_together)
            and essence == other._essence()
            and CLAUSES[self.clause].level == "MUST"
        )

    def _essence(self) -> frozenset[str]:
        # A stream decides where the caller learns of questions, and so which clause sees a bug first.
        essence = self.features.difference(_STOPS, TRAITS) - (
            _STREAMS if self.clause == _CATCH_ALL else frozenset[str]()
        )
        # A breakpoint in a subgraph is one more way to stop a task.
        return (essence - {"subgraph"} or essence) if "interrupt-before" in self.features else essence


def cause_of(clause: str, symptom: str, case: Case) -> Cause:
    features = features_of(case.scenario, case.schedule) - {"saver", "retry-list"}
    alike = [_ALIKE.get(feature, feature) for feature in features]
    return Cause(clause, symptom, frozenset([*alike, *_traits(case.scenario)]))


def _traits(scenario: Scenario) -> Iterator[str]:
    if scenario.recursion_limit < fields(Scenario).recursion_limit.default:
        yield "tight-limit"
    for program in programs_in(scenario.program):
        kinds = program.kinds()
        if len(program.entry) > 1 or any(_count_exits(node) > 1 for node in program.nodes):
            yield "fan-out"
        if any(
            kinds.get(write.key) in ("append", "delta") for node in program.nodes for write in node.writes
        ):
            yield "list-write"


def _count_exits(node: Node) -> int:
    return len(node.edges) + sum(len(route.to) + len(route.sends) for route in routes_of(node))


def cut_at(trace: Trace, violation: Violation) -> Case:
    """The case that makes this run up to the end of the op in which the violation shows."""
    ops = [event.op for event in trace.events[: violation.at + 1] if isinstance(event, Called | HistoryRead)]
    count = ops[-1] + 1
    scenario = evolve(trace.scenario.cut_after(count), faults=FaultPlan())
    return Case(scenario, tuple(move for move in trace.moves if move.gate.op < count))

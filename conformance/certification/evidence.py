"""From the hits of one subject to its findings, each with a shrunk reproduction.

Unlike `fuzz`, this never merges hits of different clauses, since each clause gets a result of its own.
And it shrinks only one hit for each clause and symptom, unless a baseline calls for more: a known
failure excuses only the hits that its cause explains.
"""

from collections import defaultdict
from collections.abc import Sequence

from attrs import define, evolve, field

from ..cases import is_written_out
from ..causes import cause_of
from ..files import Reproduction
from ..findings import Finding, Grouping
from ..reduction import Rule, Shrunk, matching, recurrence, shrink_first
from ..triage import reproduction_of
from .crew import Crew
from .subjects import Subject
from .trials import Hit

# A clause and a symptom.
_Sign = tuple[str, str]


@define
class Evidence:
    subject: Subject
    crew: Crew
    # Whether each hit needs a cause that explains it, as it does for a baseline that is being written.
    thorough: bool
    _groupings: defaultdict[_Sign, Grouping] = field(factory=lambda: defaultdict(Grouping), init=False)

    @property
    def findings(self) -> list[Finding]:
        return [finding for grouping in self._groupings.values() for finding in grouping.findings]

    def accept(self, known: Reproduction) -> bool:
        """Take in a baseline's failure. False if it no longer happens, and so must not excuse anything."""
        cause = cause_of(known.clause, known.symptom, known.case)
        verdict = recurrence(self.subject.target, _rule_of(self.subject), known.case, cause)
        if violation := verdict and matching(verdict, *cause.sign):
            current = evolve(known, message=violation.message)
            self._groupings[cause.sign].findings.append(Finding(cause, current, None, accepted=True))
        return violation is not None

    def take(self, hits: Sequence[Hit]) -> None:
        """In rounds, each of which shrinks the first hit of every clause and symptom that is still open."""
        while hits:
            firsts: dict[_Sign, Hit] = {}
            waiting: list[Hit] = []
            for hit in hits:
                if finding := self._finding_for(hit):
                    _count(finding, hit)
                elif firsts.setdefault(hit.cause.sign, hit) is not hit:
                    waiting.append(hit)
            results = self.crew.map(_shrink, self.subject, list(firsts.values()))
            for (sign, hit), shrunk in zip(firsts.items(), results, strict=True):
                reproduction = reproduction_of(self.subject.engine, self.subject.target, hit.seed, shrunk)
                _count(self._groupings[sign].add(shrunk.cause, reproduction), hit)
            hits = waiting

    def _finding_for(self, hit: Hit) -> Finding | None:
        grouping = self._groupings[hit.cause.sign]
        new = (finding for finding in grouping.findings if not (finding.accepted or self.thorough))
        return grouping.explaining(hit.cause) or next(new, None)


def _count(finding: Finding, hit: Hit) -> None:
    if not finding.hits:
        finding.seed = hit.seed
    finding.hits += 1


def _shrink(subject: Subject, hit: Hit) -> Shrunk:
    if is_written_out(hit.cause.symptom):
        return Shrunk(hit.cases[-1], hit.message, hit.cause)
    shrunk = shrink_first(subject.target, _rule_of(subject), hit.cases, hit.cause, compared=hit.compared)
    # It was seen, so it stands: a race in a real store, or an engine that is not deterministic.
    return shrunk or Shrunk(hit.cases[-1], f"{hit.message} It does not happen in every such run.", hit.cause)


def _rule_of(subject: Subject) -> Rule:
    return lambda scenario, scheduler, compare: subject.rule(scenario, scheduler, compare).verdict

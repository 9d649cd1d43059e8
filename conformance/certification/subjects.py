"""What is being certified: an engine, or an engine over a user's checkpointer."""

from typing import Protocol

from attrs import frozen

from ...simulator.schedulers import Scheduler
from ...simulator.target import Target
from ...spec.scenario import Scenario
from ..engines import find_engine
from ..judge import Verdict
from ..reduction import rule_of
from ..seeds import Search, run_seed
from .exercise import judged_until


@frozen
class Ruling:
    """A verdict whose violations are all the subject's fault."""

    verdict: Verdict
    # The run says nothing about the subject from this event on.
    until: int
    # The clauses that the engine broke whatever the saver, so that they say nothing of it.
    excused: frozenset[str] = frozenset()


class Subject(Protocol):
    @property
    def engine(self) -> str:
        """The name that `replay` takes."""
        ...

    @property
    def target(self) -> Target: ...

    def rule(self, scenario: Scenario, scheduler: Scheduler, compare: bool = True) -> Ruling:
        """Without `compare`, the twin and the reference may be left out."""
        ...

    def rule_seed(self, seed: int) -> Ruling: ...


@frozen
class _Engine:
    engine: str
    target: Target

    def rule(self, scenario: Scenario, scheduler: Scheduler, compare: bool = True) -> Ruling:
        verdict = rule_of(self.target, Search(self.engine))(scenario, scheduler, compare)
        return Ruling(verdict, judged_until(verdict))

    def rule_seed(self, seed: int) -> Ruling:
        verdict = run_seed(self.target, Search(self.engine), seed)
        return Ruling(verdict, judged_until(verdict))


def engine_subject(engine: str) -> Subject:
    return _Engine(engine, find_engine(engine))

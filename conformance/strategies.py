"""Hypothesis strategies, with which users combine inputs of their own with our programs and schedules."""

from attrs import frozen
from hypothesis import strategies as st

from ..simulator.choices import Choices
from ..simulator.generate import generate_scenario
from ..simulator.schedulers.seeded import SeededScheduler
from ..spec.program import Program
from ..spec.scenario import Scenario
from .engines import find_engine
from .judge import judge
from .violation import Violation

_STEPS = 256
_DRAWS = 512


@frozen(repr=False)
class Schedule:
    """Decisions that any run can follow. Zeros, which Hypothesis shrinks towards, are the plain ones."""

    draws: bytes = b""

    def choices(self) -> Choices:
        left = iter(self.draws)
        return Choices(lambda: next(left, 0) / _STEPS)

    def __repr__(self) -> str:
        return f"Schedule({self.draws!r})"


def schedules() -> st.SearchStrategy[Schedule]:
    """For `explore(..., schedule=...)` and `violations`."""
    return st.binary(min_size=_DRAWS, max_size=_DRAWS).map(lambda draws: Schedule(draws.rstrip(b"\0")))


def scenarios(*, engine: str = "reference", program: Program | None = None) -> st.SearchStrategy[Scenario]:
    """A program, a caller's script and a fault plan, using only what `engine` has."""
    features = find_engine(engine).features
    steps = st.integers(0, _STEPS - 1)

    @st.composite
    def generated(draw: st.DrawFn) -> Scenario:
        return generate_scenario(Choices(lambda: draw(steps) / _STEPS), features, program)

    return generated()


def programs(*, engine: str = "reference") -> st.SearchStrategy[Program]:
    """For `scenarios(program=...)` and `fuzz(graph=...)`."""
    return scenarios(engine=engine).map(lambda scenario: scenario.program)


def violations(
    scenario: Scenario, schedule: Schedule = Schedule(), *, engine: str = "reference"
) -> list[Violation]:
    """Run the scenario once, and judge it as `fuzz` would."""
    scheduler = SeededScheduler(schedule.choices(), scenario.faults)
    return judge(find_engine(engine), scenario, scheduler).violations

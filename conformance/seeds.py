"""What one seed does. It depends on nothing that ran before it."""

from math import inf

from attrs import frozen

from ..simulator.choices import Choices
from ..simulator.generate import generate_scenario
from ..simulator.schedulers.seeded import SeededScheduler
from ..simulator.target import Target
from ..spec.errors import BadInput
from ..spec.features import FEATURES, features_of
from ..spec.program import Program
from ..spec.scenario import Scenario
from .causes import Cause, cause_of, cut_at
from .judge import Verdict, judge

# Where Sends, loops and subgraphs multiply, one seed would cost as much as a thousand others.
_ENOUGH_EVENTS = 1_000


@frozen
class Search:
    """The options under which a seed means one thing."""

    engine: str
    program: Program | None = None
    use_reference: bool = True


@frozen
class SeedResult:
    seed: int
    digest: str
    tasks: int
    # One for each violation, with all the features that the run had used by then.
    hits: tuple[Cause, ...]


def plan_seed(target: Target, seed: int, program: Program | None = None) -> tuple[Scenario, SeededScheduler]:
    choices = Choices.from_seed(seed)
    scenario = generate_scenario(choices, target.features, program)
    return scenario, SeededScheduler(choices, scenario.faults)


def run_seed(target: Target, search: Search, seed: int) -> Verdict:
    scenario, scheduler = plan_seed(target, seed, search.program)
    enough = inf if search.program else _ENOUGH_EVENTS
    return judge(target, scenario, scheduler, use_reference=search.use_reference, enough_events=enough)


def summarise_seed(target: Target, search: Search, seed: int) -> SeedResult:
    try:
        verdict = run_seed(target, search, seed)
    except Exception as error:
        # The search ends here with no summary, and its first seed may have been a random one.
        error.add_note(f"(on seed {seed})")
        raise
    hits = [cause_of(each.clause, each.symptom, cut_at(verdict.trace, each)) for each in verdict.violations]
    verdict.dismantle()
    return SeedResult(seed, verdict.trace.digest(), verdict.tasks, tuple(hits))


def require_support(target: Target, program: Program) -> None:
    if missing := features_of(Scenario(program, saver="none")) - target.features:
        needed = ", ".join(FEATURES[feature] for feature in sorted(missing))
        raise BadInput(f"the graph uses what {target.name} does not have: {needed}")

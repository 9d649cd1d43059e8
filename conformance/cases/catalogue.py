"""All the cases, and which of them are about a given engine."""

from functools import cache

from ...simulator.caller import simulate
from ...simulator.schedulers import Scheduler
from ...simulator.schedulers.replay import ReplayScheduler
from ...simulator.target import Target
from ...spec.features import features_of
from ...spec.scenario import Scenario
from ...spec.trace import Saved
from ..variations import VARIATIONS
from . import equivalences, failures, interrupts, planning, resuming, state, stored, streams
from .expectation import Directed
from .notation import graph, node

CASES: tuple[Directed, ...] = tuple(
    case
    for section in (state, planning, failures, interrupts, resuming, stored, streams, equivalences)
    for case in section.CASES
)


def cases_for(target: Target) -> list[Directed]:
    return [directed for directed in CASES if _is_about(directed, target)]


def cases_like(target: Target, scenario: Scenario, scheduler: Scheduler) -> list[Directed]:
    """The cases that a run is about to be, so that one replayed from a file is held to them too."""
    if not isinstance(scheduler, ReplayScheduler):
        return []
    return [
        directed
        for directed in _by_scenario().get(scenario, ())
        if scheduler.waiting == ReplayScheduler(directed.case.schedule).waiting
        and _is_about(directed, target)
    ]


@cache
def _by_scenario() -> dict[Scenario, list[Directed]]:
    index: dict[Scenario, list[Directed]] = {}
    for directed in CASES:
        index.setdefault(directed.case.scenario, []).append(directed)
    return index


def _is_about(directed: Directed, target: Target) -> bool:
    """It uses only what the engine declares, and is written for the engine's own variants."""
    return (
        features_of(directed.case.scenario, directed.case.schedule) <= target.features
        and all(getattr(target.profile, name) == value for name, value in directed.variant.items())
        and (directed.clause != "finished-not-rerun" or _has_pending_writes(target))
        and _has_twin(directed.case.scenario, target)
    )


def _has_twin(scenario: Scenario, target: Target) -> bool:
    if scenario.twin == "threads":
        return target.counterpart() is not None
    varied = VARIATIONS[scenario.twin][1](scenario) if scenario.twin in VARIATIONS else scenario
    return varied is not None and features_of(varied) <= target.features


def _has_pending_writes(target: Target) -> bool:
    """Interrupts need them. Any other engine claims them by saving a task's writes."""
    if "ask" in target.features:
        return True
    events = simulate(target, Scenario(graph("a", node("a"))), ReplayScheduler()).events
    return any(isinstance(event, Saved) and event.kind == "writes" for event in events)

"""Puts a program, a script, a fault plan and the run's options together."""

from typing import get_args

from ...spec.program import Program, programs_in
from ...spec.scenario import Durability, Fault, FaultPlan, Scenario, StreamMode, Twin
from ...spec.validation import needs_saver
from ..choices import Choices
from .programs import generate_program
from .scripts import generate_script
from .swarm import choose_features

# Raise this whenever a seed comes to mean another scenario or schedule.
GENERATOR_VERSION = 1

_DURABILITIES: tuple[Durability, ...] = ("sync", "exit")
_FAULTS: tuple[Fault, ...] = get_args(Fault)
_STREAMS: list[tuple[StreamMode, str]] = [(mode, f"stream-{mode}") for mode in get_args(StreamMode)]
_TWINS: tuple[Twin, ...] = ("order", "order", "durability", "threads", "nested", "sibling", "delta", "stream")
# The share of runs that are only run again, to check that they come out the same.
_REPLAYED = 0.03


def generate_scenario(
    choices: Choices, supported: frozenset[str], program: Program | None = None
) -> Scenario:
    """Uses only `supported` features. With a `program`, everything else still varies."""
    return scenario_with(choices, choose_features(choices, supported), program)


def scenario_with(choices: Choices, on: frozenset[str], program: Program | None = None) -> Scenario:
    """A scenario that uses only the features that are `on`."""
    if program is None:
        program = generate_program(choices, on)
        pauses = not on.isdisjoint(("ask", "interrupt-before", "interrupt-after"))
    elif pauses := needs_saver(program):
        on -= {"no-saver"}
    saved = "no-saver" not in on
    slow = saved and not on.isdisjoint(("slow-saver", "reject", "lose_ack"))
    durabilities: list[Durability] = [mode for mode in _DURABILITIES if f"durability-{mode}" in on]
    streams = tuple[StreamMode, ...]([mode for mode, feature in _STREAMS if feature in on])
    longest = max(len(each.nodes) for each in programs_in(program))
    return Scenario(
        program,
        generate_script(choices, on, program, pauses=pauses),
        _fault_plan(choices, on),
        saver="slow" if slow else "instant" if saved else "none",
        durability=choices.pick(durabilities) if durabilities else "async",
        streams=() if streams == ("subgraphs",) else streams,
        max_concurrency=choices.between(1, 3) if "max-concurrency" in on else None,
        recursion_limit=choices.between(1, 6) if "tight-limit" in on else max(25, 2 * longest),
        recovers="no-recovery" not in on,
        twin="replay" if choices.chance(_REPLAYED) else choices.pick(_TWINS),
    )


def _fault_plan(choices: Choices, on: frozenset[str]) -> FaultPlan:
    kinds = tuple[Fault, ...]([kind for kind in _FAULTS if kind in on])
    if not kinds or not choices.chance(0.7):
        return FaultPlan()
    return FaultPlan(kinds, choices.pick((1, 1, 2, 3)), choices.pick((2, 3, 5, 9)))

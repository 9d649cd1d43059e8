"""Puts a program, a script, a fault plan and the run's options together."""

from typing import get_args

from ...spec.program import Program, needs_saver, programs_in
from ...spec.scenario import Durability, Fault, FaultPlan, Invoke, Scenario, Spelling, StreamMode, Twin
from ..choices import Choices
from .programs import generate_program
from .scripts import OPTIONAL_OPS, generate_script
from .swarm import choose_features

# Raise this whenever a seed comes to mean another scenario or schedule.
GENERATOR_VERSION = 3

_DURABILITIES: tuple[Durability, ...] = ("sync", "exit")
_FAULTS: tuple[Fault, ...] = get_args(Fault)
_SPELLINGS: tuple[Spelling, ...] = get_args(Spelling)
_STREAMS: list[tuple[StreamMode, str]] = [(mode, f"stream-{mode}") for mode in get_args(StreamMode)]
# A twin doubles a seed's cost, and most bugs show without one. `order` is the recovery twin too.
_TWIN_WEIGHTS: dict[Twin, int] = {
    "none": 18,
    "order": 11,
    "durability": 1,
    "threads": 2,
    "nested": 1,
    "sibling": 3,
    "delta": 1,
    "stream": 1,
    # Run again, to check that it comes out the same.
    "replay": 1,
}
_TWINS: list[Twin] = [twin for twin, weight in _TWIN_WEIGHTS.items() for _ in range(weight)]
# What would keep a twin from applying. Any fault turns a twin into the recovery twin.
_SPOILERS: dict[Twin, tuple[str, ...]] = {
    "durability": _FAULTS,
    "threads": (*_FAULTS, "node-timeout", "sync-node", "events", "cancel-reason", "preemption"),
    "nested": (
        *_FAULTS,
        *OPTIONAL_OPS,
        "command-update",
        "command-goto",
        "thread-memory",
        "pregel",
        "entrypoint",
    ),
    "sibling": (*_FAULTS, "pregel", "entrypoint"),
    "delta": _FAULTS,
    "stream": _FAULTS,
}


def generate_scenario(
    choices: Choices, supported: frozenset[str], program: Program | None = None
) -> Scenario:
    """Uses only `supported` features. With a `program`, everything else still varies."""
    return scenario_with(choices, choose_features(choices, supported), program)


def scenario_with(choices: Choices, on: frozenset[str], program: Program | None = None) -> Scenario:
    """A scenario that uses only the features that are `on`."""
    twin = choices.pick(_TWINS)
    on = on.difference(_SPOILERS.get(twin, ()))
    if program is None:
        program = generate_program(choices, on)
        pauses = not on.isdisjoint(("ask", "interrupt-before", "interrupt-after"))
    elif pauses := needs_saver(program):
        on -= {"no-saver"}
    saved = "no-saver" not in on
    slow = saved and not on.isdisjoint(("slow-saver", "reject", "lose_ack"))
    durabilities: list[Durability] = [mode for mode in _DURABILITIES if f"durability-{mode}" in on]
    streams = tuple[StreamMode, ...]([mode for mode, feature in _STREAMS if feature in on])
    if "mode-tuple" in on:
        on -= {"bare-mode"}
    longest = max(len(each.nodes) for each in programs_in(program))
    first, *rest = generate_script(choices, on, program, pauses=pauses)
    return Scenario(
        program,
        # A subgraph's input would be merged into its parent's state twice.
        (Invoke() if twin == "nested" and program.style == "graph" else first, *rest),
        _fault_plan(choices, on),
        saver="slow" if slow else "instant" if saved else "none",
        durability=choices.pick(durabilities) if durabilities else "async",
        streams=() if streams == ("subgraphs",) else streams,
        max_concurrency=choices.between(1, 3) if "max-concurrency" in on else None,
        recursion_limit=choices.between(1, 6) if "tight-limit" in on else max(25, 2 * longest),
        recovers="no-recovery" not in on,
        twin=twin,
        spellings=tuple([spelling for spelling in _SPELLINGS if spelling in on]),
    )


def _fault_plan(choices: Choices, on: frozenset[str]) -> FaultPlan:
    kinds = tuple[Fault, ...]([kind for kind in _FAULTS if kind in on])
    if not kinds or not choices.chance(0.8):
        return FaultPlan()
    return FaultPlan(kinds, choices.pick((1, 1, 2, 3)), choices.pick((2, 3, 4, 7)))

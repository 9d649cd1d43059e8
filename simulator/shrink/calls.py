"""Simpler scripts, and plainer ways to run them."""

from collections.abc import Iterator
from itertools import takewhile

from attrs import evolve, fields
from msgspec.structs import replace

from ...spec.scenario import Answer, Invoke, Resume, Scenario, StreamMode, Update
from ...spec.schedule import Case, Label
from .moves import relabel
from .trees import edit_one, replaced, toward_defaults

_OPTIONS = (
    "streams",
    "max_concurrency",
    "saver",
    "durability",
    "twin",
    "recursion_limit",
    "recovers",
    "spellings",
)
_PLAIN_STREAMS: tuple[StreamMode, ...] = ("updates", "values", "custom")


def reset_options(case: Case) -> Iterator[Case]:
    scenario = case.scenario
    defaults = {name: getattr(fields(Scenario), name).default for name in _OPTIONS}
    variants = [
        evolve(scenario, **defaults),
        *(evolve(scenario, **{name: defaults[name]}) for name in _OPTIONS),
    ]
    if len(scenario.streams) > 1:
        variants += [
            evolve(scenario, streams=replaced(scenario.streams, at)) for at in range(len(scenario.streams))
        ]
    if len(spellings := scenario.spellings) > 1:
        variants += [evolve(scenario, spellings=replaced(spellings, at)) for at in range(len(spellings))]
    # Where any stream will do, ending on the same one keeps one bug from looking like several.
    for mode in takewhile(
        lambda mode: (mode,) != scenario.streams, _PLAIN_STREAMS if scenario.streams else ()
    ):
        variants.append(evolve(scenario, streams=(mode,)))
    for variant in variants:
        shrunk = evolve(case, scenario=variant)
        if variant.saver != "slow":
            shrunk = relabel(shrunk, lambda gate: gate if gate.kind in ("node", "router", "clock") else None)
        yield shrunk


def lower_limit(case: Case) -> Iterator[Case]:
    """A case that needs its recursion limit needs fewer steps to reach a lower one."""
    limit = case.scenario.recursion_limit
    if limit != fields(Scenario).recursion_limit.default:
        for lower in sorted({1, 2, 3, limit // 2, limit - 1}):
            if 0 < lower < limit:
                yield evolve(case, scenario=evolve(case.scenario, recursion_limit=lower))


def drop_ops(case: Case) -> Iterator[Case]:
    script = case.scenario.script
    # An update that came first would be one of a new thread, which is another feature.
    keeps_first = isinstance(script[0], Invoke) and any(isinstance(op, Update) for op in script[1:2])
    for place in reversed(range(keeps_first, len(script))):
        yield without_op(case, place)
        if place and any(move.gate.op == place and move.action != "release" for move in case.schedule):
            yield without_op(case, place, keep_moves=True)


def without_op(case: Case, place: int, *, keep_moves: bool = False) -> Case:
    """With `keep_moves`, the op's moves pass to the op before it."""

    def moved_up(gate: Label) -> Label | None:
        return replace(gate, op=gate.op - (gate.op >= place)) if keep_moves or gate.op != place else None

    shorter = evolve(case.scenario, script=replaced(case.scenario.script, place))
    return relabel(evolve(case, scenario=shorter), moved_up)


def simplify_ops(case: Case) -> Iterator[Case]:
    script = case.scenario.script
    variants = list(edit_one(script, toward_defaults))
    variants += [
        replaced(script, at, Resume(op.update, op.goto))
        for at, op in enumerate(script)
        if isinstance(op, Answer)
    ]
    variants += [
        replaced(script, at, Answer()) for at, op in enumerate(script) if not isinstance(op, Answer | Resume)
    ]
    if isinstance(script[0], Update):
        variants += [(Invoke(script[0].keys), *script[1:]), (Invoke(), *script)]
    return (evolve(case, scenario=evolve(case.scenario, script=variant)) for variant in variants)

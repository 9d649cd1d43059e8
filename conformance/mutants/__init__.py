"""Broken engines, each of which a checker has to catch."""

from collections.abc import Sequence

from ...simulator.targets.reference import ReferenceTarget

MUTANTS: dict[str, object] = {}


def mutant_target(names: Sequence[str]) -> ReferenceTarget:
    return ReferenceTarget("mutant:" + "+".join(names))

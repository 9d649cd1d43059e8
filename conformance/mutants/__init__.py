"""Broken engines, each of which a checker has to catch.

A mutant is the reference engine with one bug put in at one of the seams in `seams`. The other
modules hold the bugs, by the section of the specification that they break.
"""

from collections.abc import Sequence

from ...spec.clauses import CLAUSES
from . import equivalences, failures, interrupts, planning, resuming, state, stored, streams
from .catalogue import REGISTERED, Mutant
from .seams import MutantTarget

__all__ = ["MUTANTS", "Mutant", "mutant_target"]

# Importing these is what fills the catalogue.
_SECTIONS = (state, planning, failures, interrupts, resuming, stored, streams, equivalences)
# In the order of the specification.
MUTANTS: dict[str, Mutant] = {
    each.name: each for each in sorted(REGISTERED, key=lambda each: list(CLAUSES).index(each.clause))
}


def mutant_target(names: Sequence[str]) -> MutantTarget:
    """The reference engine with all of these bugs."""
    target = MutantTarget("mutant:" + "+".join(names))
    for name in dict.fromkeys(names):
        target = MUTANTS[name].mutate(target)
    return target

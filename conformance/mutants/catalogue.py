"""The list of mutants, and how a bug gets onto it."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from attrs import frozen

from .seams import MutantTarget, Seam

Bug = TypeVar("Bug", bound=Callable[..., object])


@frozen
class Mutant:
    name: str
    description: str
    clause: str
    # The way in which the clause's checker has to fire. None where any way will do.
    symptom: str | None
    mutate: Callable[[MutantTarget], MutantTarget]

    def is_shown_by(self, clause: str, symptom: str) -> bool:
        return clause == self.clause and self.symptom in (None, symptom)


REGISTERED: list[Mutant] = []


def mutant(clause: str, symptom: str | None, seam: Seam) -> Callable[[Bug], Bug]:
    """List a function or a class as a mutant, under its own name and with its docstring."""

    def register(bug: Bug) -> Bug:
        name = re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", bug.__name__).lower()
        REGISTERED.append(Mutant(name, bug.__doc__ or "", clause, symptom, partial(seam, bug)))
        return bug

    return register

"""A broken clause, with the evidence."""

from typing import Any

from attrs import frozen

from ..spec.clauses import CLAUSES, Level


@frozen
class Violation:
    clause: str
    # How the clause was broken, in a few fixed words with no name or value in them.
    # Hits with different symptoms are never taken for the same cause.
    symptom: str
    # The index of the event at which it shows.
    at: int
    message: str
    expected: Any
    observed: Any
    # The path of the task concerned, if there is one.
    task: str | None = None

    @property
    def level(self) -> Level:
        return CLAUSES[self.clause].level

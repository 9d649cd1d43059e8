"""Something wrong with one run."""

from typing import Literal

from attrs import frozen

from ...spec.clauses import Level
from .clauses import clause_named


@frozen
class Problem:
    clause: str
    # What is wrong, apart from how: state keys, an error's type and place, a check. Hits group by these.
    subjects: frozenset[str]
    message: str
    # Labelled values, such as what the plain run had and what this one has.
    evidence: tuple[tuple[str, str], ...] = ()
    traceback: str = ""
    advice: str = ""
    blame: Literal["graph", "engine"] = "graph"

    @property
    def level(self) -> Level:
        return clause_named(self.clause).level

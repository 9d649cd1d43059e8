"""How a broken rule is put to the user: the place, then the cause."""

from collections import Counter
from collections.abc import Collection, Iterable

from ..errors import BadInput, did_you_mean
from ..program import (
    END,
    START,
)

_ENDS = {
    **dict.fromkeys((START, "START"), "; the nodes that run first are listed in entry"),
    **dict.fromkeys((END, "END"), "; leave it out, since a run ends when nothing follows"),
}


def require(holds: bool, where: str, rule: str) -> None:
    if not holds:
        raise BadInput(f"{where}: {rule}")


def require_known(names: Iterable[str], known: Collection[str], what: str, where: str) -> None:
    for name in names:
        if name not in known:
            hint = _ENDS.get(name) if what == "node" else None
            raise BadInput(f"{where}: there is no {what} {name[:100]!r}{hint or did_you_mean(name, known)}")


def require_distinct(names: Iterable[str], what: str, where: str) -> None:
    for name, count in Counter(names).items():
        require(count == 1, where, f"the {what} {name!r} is given {count} times")

"""From an engine's name to its target."""

import difflib
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from ..simulator.target import Target
from ..simulator.targets.reference import ReferenceTarget
from ..spec.errors import BadInput
from .loading import load_object
from .mutants import MUTANTS, mutant_target

_MUTANT = "mutant:"


def _langgraph(*, threads: bool) -> Target:
    if find_spec("langgraph") is None:
        raise BadInput("LangGraph is not installed; run: pip install 'langgraph>=1.0'")
    from ..simulator.targets.langgraph import LangGraphTarget

    return LangGraphTarget(threads=threads)


_ENGINES: dict[str, Callable[[], Target]] = {
    "reference": ReferenceTarget,
    "langgraph": lambda: _langgraph(threads=False),
    "langgraph-sync": lambda: _langgraph(threads=True),
}


def is_built_in(name: str) -> bool:
    """Whether the name stands for our own code. Any other names the user's, which a file may not run."""
    return name in _ENGINES or name.startswith(_MUTANT)


def find_engine(name: str) -> Target:
    if name in _ENGINES:
        return _ENGINES[name]()
    mutants = name.removeprefix(_MUTANT).split("+")
    if name.startswith(_MUTANT) and all(each in MUTANTS for each in mutants):
        return mutant_target(mutants)
    if ":" in name and not name.startswith(_MUTANT):
        return _users_target(name)
    nearest = difflib.get_close_matches(name, [*_ENGINES, *(_MUTANT + each for each in MUTANTS)], n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"try {', '.join(_ENGINES)} or mutant:NAME"
    raise BadInput(f"there is no engine {name!r}; {hint}")


def _users_target(name: str) -> Target:
    found: Any = load_object(name)
    if callable(found) and (isinstance(found, type) or not hasattr(found, "open")):
        found = found()
    if not isinstance(found, Target):
        raise BadInput(f"{name} is neither a pregelsim.simulator.target.Target nor a factory for one")
    return found

"""From an engine's name to its target."""

import shlex
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from ..simulator.adapter import Engine
from ..simulator.target import Target
from ..simulator.targets.reference import ReferenceTarget
from ..spec.errors import BadInput, HarnessError, did_you_mean
from .loading import load_object
from .mutants import MUTANTS, mutant_target

_MUTANT = "mutant:"
_EXEC = "exec:"


def _langgraph(*, threads: bool) -> Target:
    if find_spec("langgraph") is None:
        raise BadInput("LangGraph is not installed; run: pip install 'langgraph>=1.0'")
    from ..simulator.targets.langgraph import LangGraphTarget

    return LangGraphTarget(threads=threads)


def _langgraph_js() -> Target:
    from ..simulator.targets.langgraph_js import langgraph_js_target

    return langgraph_js_target()


def _sanctum() -> Target:
    if find_spec("sanctum") is None:
        raise BadInput("sanctum is not installed; run: pip install sanctum-engine")
    from ..simulator.targets.sanctum import Sanctum

    return _adapted("sanctum", Sanctum())


_ENGINES: dict[str, Callable[[], Target]] = {
    "reference": ReferenceTarget,
    "langgraph": lambda: _langgraph(threads=False),
    "langgraph-sync": lambda: _langgraph(threads=True),
    "langgraph-js": _langgraph_js,
    "sanctum": _sanctum,
}
_ALL_FORMS = f"{', '.join(_ENGINES)}, mutant:NAME, module:name or exec:COMMAND"


def is_built_in(name: str) -> bool:
    """Whether the name stands for our own code. Any other names the user's, which a file may not run."""
    return name in _ENGINES or name.startswith(_MUTANT)


def find_engine(name: str) -> Target:
    if name in _ENGINES:
        return _ENGINES[name]()
    if name.startswith(_EXEC):
        return _command_target(name.removeprefix(_EXEC))
    mutants = name.removeprefix(_MUTANT).split("+")
    if name.startswith(_MUTANT) and all(each in MUTANTS for each in mutants):
        return mutant_target(mutants)
    if ":" in name and not name.startswith(_MUTANT):
        return _users_target(name)
    hint = did_you_mean(name, [*_ENGINES, *(_MUTANT + each for each in MUTANTS)])
    raise BadInput(f"there is no engine {name!r}{hint or f'; try {_ALL_FORMS}'}")


def _command_target(command: str) -> Target:
    from ..simulator.targets.stdio import StdioTarget

    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise BadInput("exec: needs a command, as in 'exec:node adapter.js'")
    return StdioTarget(words)


def _users_target(name: str) -> Target:
    found: Any = load_object(name)
    if callable(found) and (isinstance(found, type) or not isinstance(found, Target | Engine)):
        try:
            found = found()
        except (BadInput, HarnessError):
            raise
        except (Exception, SystemExit) as error:
            raise BadInput(f"calling {name} raised {type(error).__name__}: {error}") from error
    if isinstance(found, Target):
        return found
    if isinstance(found, Engine):
        return _adapted(name, found)
    if hasattr(found, "put_writes"):
        raise BadInput(f"{name} is a checkpointer; try: pregelsim certify langgraph --saver {name}")
    missing = ", ".join(each for each in ("features", "errors", "build") if not hasattr(found, each))
    raise BadInput(
        f"{name} is no pregelsim.simulator.adapter.Engine, nor a factory for one: it lacks {missing}"
    )


def _adapted(name: str, engine: Engine) -> Target:
    from ..simulator.targets.adapted import AdaptedTarget

    return AdaptedTarget(name, engine)

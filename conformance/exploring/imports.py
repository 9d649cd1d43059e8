"""Lets one process explore several projects, or one under several recordings.

A module keeps the date and the keys that it saw when it was imported, and two projects may each have a
package called `agent`. So the modules that an exploration imported are dropped once they no longer fit.
"""

import sys
from collections.abc import Generator
from contextlib import contextmanager

from ...simulator.application.frames import is_users

# The circumstances under which each of the applications' modules was imported.
_imported: dict[str, object] = {}


@contextmanager
def importing_for(circumstances: object, *, afresh: bool) -> Generator[None]:
    for name in [name for name, then in _imported.items() if afresh or then != circumstances]:
        del _imported[name]
        sys.modules.pop(name, None)
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in sys.modules.keys() - before:
            if _is_applications(sys.modules[name]):
                _imported[name] = circumstances


def _is_applications(module: object) -> bool:
    fields = getattr(module, "__dict__", {})
    if file := fields.get("__file__"):
        return file.endswith(".py") and is_users(file)
    # A package with no `__init__.py`. That of pregelsim has been imported long since.
    folders = list(fields.get("__path__", ()))
    return bool(folders) and all(map(is_users, folders))

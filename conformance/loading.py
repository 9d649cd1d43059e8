"""Imports the object that a user names as `module:name` or `path/file.py:name`."""

import sys
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from ..spec.errors import BadInput


def load_object(target: str) -> object:
    source, _, name = target.rpartition(":")
    if not source or not name:
        raise BadInput(f"{target!r} is not of the form module:name or path/file.py:name")
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot import {source}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise BadInput(f"{source} has no {name!r}") from None


def _import_module(name: str) -> ModuleType:
    _search_in(Path.cwd())
    return import_module(name)


def _import_file(path: Path) -> ModuleType:
    path = path.resolve(strict=True)
    known = sys.modules.get(path.stem)
    if known and getattr(known, "__file__", None) == str(path):
        return known
    # Its neighbours can be imported, as they can when it is run as a script.
    _search_in(path.parent)
    name = f"{path.stem}_{len(sys.modules)}" if known else path.stem
    spec = spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))

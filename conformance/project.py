"""Finds a graph by its name in `langgraph.json`, and sets up the process as that file asks."""

import io
import os
import re
import sys
import time
from collections.abc import Generator, Iterable, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any, cast
from unittest import mock

from attrs import frozen
from dotenv import dotenv_values

from ..spec.errors import BadInput
from .files.storage import read_json

MANIFEST = "langgraph.json"
DUMMY_KEY = "pregelsim-dummy-key"
_PROVIDERS = """ANTHROPIC AZURE_OPENAI BRAVE_SEARCH CEREBRAS COHERE DEEPSEEK EXA FIRECRAWL FIREWORKS GEMINI
GOOGLE GROQ MISTRAL NVIDIA OPENAI OPENROUTER PERPLEXITY PPLX SERPAPI SERPER TAVILY TOGETHER XAI"""
USUAL_KEYS = tuple(f"{provider}_API_KEY" for provider in _PROVIDERS.split())


@frozen
class Project:
    manifest: Path
    name: str
    # The graph, as `module:name` or `path/file.py:name`.
    target: str
    import_paths: tuple[Path, ...]
    environment: Mapping[str, str]

    @property
    def folder(self) -> Path:
        return self.manifest.parent


def find_project(target: str) -> Project | None:
    """`target` is NAME for a graph in the working folder's langgraph.json, or PATH[:NAME] for another.

    None for a target that names a Python object.
    """
    source, _, name = target.rpartition(":")
    if manifest := _manifest_at(source):
        return _read_project(manifest, name)
    if source and not os.path.exists(target):
        if source.endswith(".json"):
            raise BadInput(f"{source}: there is no such file")
        return None
    if os.path.isfile(MANIFEST) and target in _graphs(Path(MANIFEST), _fields(Path(MANIFEST))):
        return _read_project(Path(MANIFEST), target)
    if manifest := _manifest_at(target):
        return _read_project(manifest, None)
    if os.path.isfile(MANIFEST) and not target.endswith((".py", ".json")):
        return _read_project(Path(MANIFEST), target)
    raise BadInput(
        f"{target!r} is not of the form module:name or path/file.py:name, nor a graph in {MANIFEST}"
    )


def _manifest_at(place: str) -> Path | None:
    path = place if place.endswith(".json") else os.path.join(place, MANIFEST)
    return Path(path) if place and os.path.isfile(path) else None


def _fields(manifest: Path) -> dict[str, Any]:
    data = read_json(manifest)
    if not isinstance(data, dict):
        raise BadInput(f"{manifest}: expected a JSON object")
    return cast(dict[str, Any], data)


def _graphs(manifest: Path, fields: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(graphs := fields.get("graphs"), dict) or not graphs:
        raise BadInput(f"{manifest}, at $.graphs: expected an object that names at least one graph")
    return cast(dict[str, Any], graphs)


def _read_project(manifest: Path, name: str | None) -> Project:
    fields = _fields(manifest)
    graphs = _graphs(manifest, fields)
    if name is None and len(graphs) == 1:
        (name,) = graphs
    if name is None or name not in graphs:
        problem = f"add a graph's name, as in {manifest}:NAME" if name is None else f"no graph {name!r}"
        raise BadInput(f"{manifest}: {problem}; it has {', '.join(map(repr, graphs))}")
    folder = manifest.parent.resolve()
    paths = _import_paths(manifest, fields.get("dependencies", ["."]))
    target = _target(f"{manifest}, at $.graphs.{name}", folder, graphs[name], paths)
    return Project(
        folder / manifest.name, name, target, paths, _environment(manifest, fields.get("env") or {})
    )


def _import_paths(manifest: Path, dependencies: Any) -> tuple[Path, ...]:
    """Those that are not paths are packages, which the user has installed or will be told to."""
    if not isinstance(dependencies, list) or not all(
        isinstance(each, str) for each in cast(Any, dependencies)
    ):
        raise BadInput(f"{manifest}, at $.dependencies: expected a list of strings")
    paths: list[Path] = []
    for dependency in cast(list[str], dependencies):
        if dependency.startswith("."):
            folder = (manifest.parent / dependency).resolve()
            if not folder.is_dir():
                raise BadInput(f"{manifest}, at $.dependencies: there is no folder {dependency}")
            paths += [folder, folder / "src"]
            if (folder / "__init__.py").exists():
                paths.append(folder.parent)
    return tuple(path for path in dict.fromkeys([manifest.parent.resolve(), *paths]) if path.is_dir())


def _target(where: str, folder: Path, entry: Any, paths: tuple[Path, ...]) -> str:
    if isinstance(entry, dict):
        entry = cast(dict[str, Any], entry).get("path")
    source, _, name = entry.rpartition(":") if isinstance(entry, str) else ("", "", "")
    if not source or not name:
        raise BadInput(f"{where}: expected a string of the form path/file.py:name")
    if re.search(r"\.[cm]?[jt]s$", source):
        raise BadInput(f"{where}: only Python graphs can be explored")
    if not source.endswith(".py"):
        return f"{source}:{name}"
    file = (folder / source).resolve()
    if not file.is_file():
        raise BadInput(f"{where}: there is no file {source}")
    # A file in a package is imported as part of it: relative imports work, and it is run only once.
    roots = [path for path in paths if file.is_relative_to(path) and not (path / "__init__.py").exists()]
    parts = (
        file.relative_to(max(roots, key=lambda root: len(root.parts), default=file.parent))
        .with_suffix("")
        .parts
    )
    if len(parts) > 1 and all(part.isidentifier() for part in parts):
        return f"{'.'.join(parts).removesuffix('.__init__')}:{name}"
    return f"{file}:{name}"


def _environment(manifest: Path, env: Any) -> dict[str, str]:
    values: dict[str, Any]
    if isinstance(env, str):
        values = _read_dotenv(manifest.parent / env)
    elif isinstance(env, dict):
        values = cast(dict[str, Any], env)
    else:
        raise BadInput(f"{manifest}, at $.env: expected a file's name or an object")
    for name, value in values.items():
        if not name or "=" in name or "\0" in f"{name}{value}" or isinstance(value, dict | list):
            raise BadInput(f"{manifest}, at $.env: {name!r} cannot be set as an environment variable")
    return {name: str(value) for name, value in values.items() if value is not None}


def _read_dotenv(path: Path) -> dict[str, Any]:
    """A fresh clone has none."""
    try:
        return dotenv_values(stream=io.StringIO(path.read_text("utf-8-sig")))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}, byte {error.start}: not UTF-8 text; save it as UTF-8") from None


@contextmanager
def entered(project: Project | None) -> Generator[None]:
    """Work in the project's folder, with its variables and its import path."""
    if project is None:
        yield
        return
    paths = [*map(str, project.import_paths), *sys.path, os.getcwd()]
    with environment(project.environment), mock.patch.object(sys, "path", paths), chdir(project.folder):
        yield


@contextmanager
def environment(values: Mapping[str, str | None]) -> Generator[None]:
    """None takes a variable away. What the application itself sets stays, as its modules do."""
    before = {name: os.environ.get(name) for name in values}
    _set_variables(values)
    try:
        yield
    finally:
        _set_variables(before)


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if "TZ" in values and sys.platform != "win32":
        time.tzset()


def dummy_keys(names: Iterable[str] | None, *, replace: bool) -> dict[str, str | None]:
    """Dummies for the keys that are not set and, with `replace`, for the usual providers' real ones.

    Applications choose a provider by which keys are set, so a recording gives the `names` that were.
    """
    keys = dict[str, str | None].fromkeys(USUAL_KEYS if replace else ())
    wanted = USUAL_KEYS if names is None else names
    return keys | {name: DUMMY_KEY for name in wanted if name in keys or not os.environ.get(name)}

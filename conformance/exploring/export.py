"""A finding as a pytest case, with its own copies of the finding and the recording."""

import os
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...spec.errors import BadInput
from ..files import write_atomically
from ..files.codec import to_text
from ..files.recordings import read_recording
from ..project import find_project
from .api import StrPath
from .files import read_kept
from .services import Services


def export_test(
    finding: StrPath,
    target: str,
    path: StrPath,
    *,
    recording: StrPath | None = None,
    check: Sequence[str] | None = None,
    check_step: Sequence[str] | None = None,
    allow: Sequence[str] = (),
    writable: Sequence[StrPath] = (),
) -> list[Path]:
    """Write a test that fails for as long as the finding in that file does, and return the files written.

    The target and any checks are given by name. Recording again later does not disturb the test.
    """
    finding, path = Path(finding), Path(path)
    kept, folder = read_kept(finding), path.parent
    if path.suffix != ".py":
        raise BadInput(f"{path}: the name of a test file must end in .py")
    if kept.withheld:
        raise BadInput(f"{finding} does not hold the {' and '.join(kept.withheld)} that it was found with")
    services = Services(project=None, recording=None if recording is None else Path(recording))
    services = services.completed_from(kept.services, finding)
    own_finding, own_recording = path.with_suffix(".finding.json"), path.with_suffix(".recording.json")
    files: dict[Path, str] = {}
    kept_services = services.kept(folder, str)
    if services.recording:
        files[own_recording] = to_text(read_recording(services.recording))
        kept_services = evolve(kept_services, recording=own_recording.name)
    files[own_finding] = to_text(evolve(kept, services=kept_services))
    options = {
        "check": [_named(each, folder) for each in check or ()],
        "check_step": [_named(each, folder) for each in check_step or ()],
        "allow": [repr(each) for each in allow],
        "writable": [_from_here(each, folder) for each in writable],
    }
    project = find_project(target)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    files[path] = templates.get_template("test.py.jinja").render(
        message=repr(kept.message),
        name="".join(each if each.isascii() and each.isalnum() else "_" for each in kept.clause),
        clause=repr(kept.clause),
        target=_located(project.manifest, project.name, folder) if project else _named(target, folder),
        finding=_from_here(own_finding, folder),
        options={name: values for name, values in options.items() if values},
    )
    if taken := next((each for each in reversed(files) if os.path.lexists(each)), None):
        raise BadInput(f"{taken} exists already; remove it, or give another name")
    for file, text in files.items():
        write_atomically(file, text)
    return list(reversed(files))


def _named(target: str, folder: Path) -> str:
    source, _, name = target.rpartition(":")
    return _located(source, name, folder) if source.endswith(".py") else repr(target)


def _located(file: StrPath, name: str, folder: Path) -> str:
    return f"str({_from_here(file, folder)}) + {':' + name!r}"


def _from_here(path: StrPath, folder: Path) -> str:
    return f"HERE / {Path(os.path.relpath(os.path.realpath(path), os.path.realpath(folder))).as_posix()!r}"

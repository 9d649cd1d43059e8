"""What each kind of file holds. docs/files.md describes the format."""

import json
from pathlib import Path
from typing import Any, TypeVar, cast

from attrs import field, frozen

from ...spec.clauses import CLAUSES
from ...spec.errors import BadInput, did_you_mean
from ...spec.program import Program
from ...spec.scenario import Scenario
from ...spec.schedule import Case, Schedule
from ...spec.validation import validate_program, validate_scenario, validate_schedule
from .codec import from_data, to_text
from .storage import read_json, write_atomically

FORMAT = 1
T = TypeVar("T")
# The field that each kind of file is known by.
_KINDS = {
    "scenario": "a reproduction",
    "accepted": "a baseline",
    "nodes": "a graph",
    "exchanges": "a recording",
}


@frozen(kw_only=True)
class Reproduction:
    format: int
    clause: str
    symptom: str
    message: str = ""
    engine: str
    # Of pregelsim, the engine and its checkpoint package, when it was found.
    versions: dict[str, str] = field(factory=dict[str, str])
    # Where it was found. Replaying needs neither.
    seed: int | None = None
    generator: int | None = None
    scenario: Scenario
    schedule: Schedule = ()

    @property
    def case(self) -> Case:
        return Case(self.scenario, self.schedule)


@frozen
class Baseline:
    """Findings that the user knows of, each whole, so that it can be tried again."""

    format: int
    accepted: tuple[Reproduction, ...]


def read_reproduction(path: Path) -> Reproduction:
    reproduction = _read(path, Reproduction, "scenario")
    _validate(reproduction, str(path))
    return reproduction


def read_baseline(path: Path) -> Baseline:
    baseline = _read(path, Baseline, "accepted")
    for place, reproduction in enumerate(baseline.accepted):
        _validate(reproduction, f"{path}, accepted[{place}]")
    return baseline


def read_graph(path: Path) -> Program:
    """A graph file is a program alone. It is written by hand, so its `format` is optional."""
    data = check_version(path, read_json(path), "nodes")
    data.pop("format", None)
    program = from_data(data, Program, str(path))
    try:
        validate_program(program)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return program


def write_file(path: Path, content: Reproduction | Baseline) -> None:
    write_atomically(path, to_text(content))


def _read(path: Path, cls: type[T], telltale: str) -> T:
    return from_data(check_version(path, read_json(path), telltale), cls, str(path))


def check_version(path: Path, data: Any, telltale: str) -> dict[str, Any]:
    fields = cast(dict[str, Any], data) if isinstance(data, dict) else {}
    version = fields.get("format", FORMAT)
    if type(version) is int and version > FORMAT:
        raise BadInput(
            f"{path}, at $.format: format {version} is newer than this pregelsim reads ({FORMAT}); upgrade it"
        )
    if type(version) is not int or version < 1:
        raise BadInput(f"{path}, at $.format: expected {FORMAT}, not {json.dumps(version)[:40]}")
    # With a near miss, reading on gives the better message.
    if telltale not in fields and not did_you_mean(telltale, fields):
        what = _KINDS[telltale]
        if actual := next((kind for name, kind in _KINDS.items() if name in fields), None):
            raise BadInput(f"{path}: this is {actual} file, and {what} file is needed here")
        raise BadInput(f"{path}: this is not {what} file, which is a JSON object with the field {telltale!r}")
    return fields


def _validate(reproduction: Reproduction, where: str) -> None:
    if (clause := reproduction.clause) not in CLAUSES:
        raise BadInput(f"{where}: there is no clause {clause[:100]!r}{did_you_mean(clause, CLAUSES)}")
    try:
        validate_scenario(reproduction.scenario)
        validate_schedule(reproduction.schedule)
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None

"""Findings on disk. A file is data: it names no code to run, and permits nothing."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from attrs import Factory, frozen
from xxhash import xxh3_64_hexdigest

from ...simulator.application.schedule import HOLD, KINDS, RELEASE, Case, Label, Move
from ...simulator.traffic.credentials import blank_fields
from ...spec.errors import BadInput
from ..files import FORMAT, write_atomically
from ..files.codec import from_data, to_text
from ..files.storage import read_json

_TELLTALE = "explored"
_SECRET = re.compile(r"key|token|secret|passw|credential|auth|dsn|ur[il]$", re.IGNORECASE)


@frozen
class KeptMove:
    action: str
    task: str
    kind: str
    nth: int


@frozen(kw_only=True)
class KeptServices:
    # From the folder of the finding's file, and with the digest of its content.
    recording: str = ""
    digest: str = ""
    fake_models: bool = False
    # Each as JSON text.
    stubs: dict[str, str] = Factory(dict[str, str])
    idempotent: tuple[str, ...] = ()


@frozen(kw_only=True)
class Kept:
    format: int
    # The TARGET, for the reader only.
    explored: str
    clause: str
    message: str = ""
    versions: dict[str, str] = Factory(dict[str, str])
    seed: int
    # The arguments of `explore` that shape a run, each as JSON text.
    settings: dict[str, str] = Factory(dict[str, str])
    # The arguments that could not be written down, or might hold a credential.
    withheld: tuple[str, ...] = ()
    services: KeptServices = KeptServices()
    moves: tuple[KeptMove, ...] = ()
    choices: dict[str, int] = Factory(dict[str, int])

    @property
    def case(self) -> Case:
        moves = tuple(Move(each.action, Label(each.task, each.kind, each.nth)) for each in self.moves)
        return Case(moves, tuple(sorted(self.choices.items())))


def is_explored(path: Path) -> bool:
    data = read_json(path)
    return isinstance(data, dict) and _TELLTALE in data


def read_kept(path: Path) -> Kept:
    data = read_json(path)
    if not isinstance(data, dict) or _TELLTALE not in data:
        raise BadInput(f"{path}: this is not a finding of `pregelsim explore`")
    if (version := cast(dict[str, Any], data).get("format")) != FORMAT:
        raise BadInput(
            f"{path}, at $.format: expected {FORMAT}, not {version!r}; a newer pregelsim may read it"
        )
    kept = from_data(data, Kept, str(path))
    for at, move in enumerate(kept.case.moves):
        _validate(move, f"{path}, at $.moves[{at}]")
    for name, text in kept.settings.items():
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            raise BadInput(f"{path}, at $.settings.{name}: not valid JSON") from None
    return kept


def _validate(move: Move, where: str) -> None:
    gate = move.gate
    if gate.kind not in KINDS:
        raise BadInput(f"{where}: there is no kind of gate {gate.kind!r}")
    if move.action not in (RELEASE, HOLD, *KINDS[gate.kind].faults):
        raise BadInput(f"{where}: {move.action!r} cannot happen at a {gate.kind!r} gate")


def write_kept(folder: Path, kept: Kept) -> Path:
    """Named by its content, so that no finding can overwrite a different one."""
    text = to_text(kept)
    path = folder / f"{kept.clause}-{xxh3_64_hexdigest(text.encode(errors='replace'))[:10]}.json"
    write_atomically(path, text)
    return path


def as_setting(name: str, value: Any, scrub: Callable[[str], str]) -> str | None:
    """None for what JSON would change, and for what seems to hold a credential."""
    try:
        text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return None
    if scrub(blank_fields(text)) != text:
        return None
    names: list[str] = []
    same = json.loads(text, object_hook=lambda fields: names.extend(fields) or fields) == value
    return text if same and not (name in ("config", "context") and any(map(_SECRET.search, names))) else None

"""Reading JSON with clear errors, and writing files whole or not at all."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from ...spec.errors import BadInput

MAX_FILE_BYTES = 32 * 2**20


def read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise BadInput(f"{path}: it is larger than {MAX_FILE_BYTES // 2**20} MiB")
        return json.loads(data, object_pairs_hook=_without_repeats)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        cut = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file ends too early" if cut else f"not valid JSON ({error.msg})"
        raise BadInput(f"{path}, line {error.lineno}, column {error.colno}: {cause}") from None
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}, byte {error.start}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the field {key!r} is given twice in one object")
        found[key] = value
    return found


def prepare_folder(folder: Path) -> None:
    """Fail now, not after a long run, if nothing can be written there. Creates nothing."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.exists(each))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise BadInput(f"cannot write to {folder}: {error.strerror}") from None


def write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_text(text, encoding="utf-8", newline="\n")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None

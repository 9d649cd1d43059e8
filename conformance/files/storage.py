"""Reading JSON with clear errors, and writing files whole or not at all."""

import json
import os
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ...spec.errors import BadInput

MAX_FILE_BYTES = 32 * 2**20
TOO_DEEP = "it is nested too deeply"


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise BadInput(f"{path}: it is larger than {limit // 2**20} MiB")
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
        raise BadInput(f"{path}: {TOO_DEEP}") from None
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
    """A reader sees the old content or the new, whatever happens to this process."""
    # A command line can hold bytes that are not UTF-8.
    data = text.encode("utf-8", "backslashreplace")
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device must not be replaced by a file.
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    # Process ids repeat between containers that share a folder.
    partial = path.with_name(f".pregelsim-{secrets.token_hex(8)}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

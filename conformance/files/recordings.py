"""Recordings on disk. docs/agents.md describes the format."""

from pathlib import Path

from ...simulator.traffic.credentials import is_secret_variable
from ...simulator.traffic.recording import Recording
from ...spec.errors import BadInput
from .codec import from_data, to_text
from .formats import check_version
from .storage import read_json, write_atomically

MAX_RECORDING_BYTES = 256 * 2**20
_LAST_EPOCH = 2**33


def read_recording(path: Path) -> Recording:
    data = read_json(path, MAX_RECORDING_BYTES)
    recording = from_data(check_version(path, data, "exchanges"), Recording, str(path))
    if not 0 <= recording.epoch <= _LAST_EPOCH:
        raise BadInput(f"{path}, at $.epoch: expected seconds since 1970")
    for name in recording.keys:
        # A file must not get to set just any variable.
        if not (name.isidentifier() and is_secret_variable(name)):
            raise BadInput(
                f"{path}, at $.keys: {name[:100]!r} is not the name of a variable that holds a key"
            )
    for place, exchange in enumerate(recording.exchanges):
        if not 200 <= exchange.status <= 599:
            raise BadInput(f"{path}, at $.exchanges[{place}].status: expected an HTTP status")
        try:
            exchange.response()
        except ValueError:
            raise BadInput(f"{path}, at $.exchanges[{place}].base64: not valid base64") from None
    return recording


def write_recording(path: Path, recording: Recording) -> None:
    write_atomically(path, to_text(recording))

"""Seeds `random` and the sources of unique ids."""

import hashlib
import itertools
import os
import random
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from ..process import Process
from .registry import simulates, substitute

LAST_TIMESTAMPS = [("langgraph.checkpoint.base.id", "_last_v6_timestamp")]
"""Where libraries remember their newest time-based id, which would carry over from one run to the next."""


def seed_globals(seed: int, undo: ExitStack) -> None:
    undo.callback(random.setstate, random.getstate())
    random.seed(seed)
    # Ids do not come from `random`: code that seeds it for itself would be handed the same id twice.
    _os_seen_by_uuid.id_seeds = (f"{seed}/{number}".encode() for number in itertools.count())
    for module_name, name in LAST_TIMESTAMPS:
        if (module := sys.modules.get(module_name)) is not None:
            undo.callback(setattr, module, name, getattr(module, name, None))
            setattr(module, name, None)


class _OsSeenByUuid:
    """Lets `uuid4` be seeded while `os.urandom` stays fit for keys."""

    def __init__(self) -> None:
        self.urandom = os.urandom
        self.id_seeds: Iterator[bytes] = iter(())

    def __getattr__(self, name: str) -> Any:
        return getattr(os, name)


_os_seen_by_uuid = _OsSeenByUuid()
substitute(uuid, "os", _os_seen_by_uuid)


@simulates(_os_seen_by_uuid, "urandom")
def seeded_bytes(process: Process, size: int) -> bytes:
    return hashlib.shake_128(process.hooks.id_seed() or next(_os_seen_by_uuid.id_seeds)).digest(size)

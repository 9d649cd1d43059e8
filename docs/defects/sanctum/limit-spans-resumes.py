"""The recursion limit counts all of a thread's steps, so a resume gets none of its own."""

from contextlib import suppress

from sanctum import RecursionLimitError, Ritual
from sanctum.codex import MemoryCodex

runs = []
ritual = Ritual()
ritual.add_sigil("a", lambda state: runs.append("a") or {})
ritual.set_entry_point("a")
ritual.add_edge("a", "a")
rite = ritual.compile(recursion_limit=3, codex=MemoryCodex())

for given in ({}, None):
    with suppress(RecursionLimitError):
        rite.invoke(given, invocation_id="1")
assert len(runs) > 3, runs

"""Notices a task that changes, in place, the state that it was given."""

from typing import Any

from .frozen import fields_of, freeze
from .run import Attempt, Change, Run


class MutationWatch:
    """Tasks of one step share objects, so a change is laid to the task that was let go just before it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        # Each key of a running task's input: the object, and how it was when last looked at.
        self._held: dict[Attempt, dict[Any, tuple[Any, Any]]] = {}

    def begin(self, attempt: Attempt, given: Any) -> None:
        # The outermost dict or model is the task's own copy, and may be assigned to.
        fields = fields_of(given)
        parts = {"input": given} if fields is None else fields
        self._held[attempt] = {key: (value, freeze(value)) for key, value in parts.items()}

    def look(self, suspect: Attempt | None) -> None:
        for key, (value, before) in list(self._held.get(suspect, {}).items()) if suspect else ():
            if (after := freeze(value)) != before:
                assert suspect is not None
                self._run.changes.append(Change("mutated", suspect.path, str(key), before, after))
                self._accept(value, after)

    def end(self, attempt: Attempt) -> None:
        self.look(attempt)
        self._held.pop(attempt, None)

    def _accept(self, changed: Any, after: Any) -> None:
        for held in self._held.values():
            held.update({key: (value, after) for key, (value, _) in held.items() if value is changed})

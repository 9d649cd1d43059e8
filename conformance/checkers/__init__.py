"""Invariants of one trace. A checker reads the record of a run, and never the engine."""

from collections.abc import Callable, Iterator

from ..merging import States
from ..record import Record
from ..violation import Violation
from . import (
    answers,
    breakpoints,
    errors,
    failures,
    history,
    isolation,
    merges,
    progress,
    reports,
    reruns,
    results,
    routers,
    streams,
    triggers,
)

Checker = Callable[[Record, States], Iterator[Violation]]

# Of two violations at one event the earlier checker's is kept, so causes come before their effects.
CHECKERS: tuple[Checker, ...] = (
    answers.check,
    failures.check,
    reruns.check,
    results.check,
    errors.check,
    progress.check,
    breakpoints.check,
    triggers.check,
    reports.check,
    history.check,
    merges.check,
    isolation.check,
    routers.check,
    streams.check,
)

"""A progress bar on stderr, shown only on a terminal."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from ..conformance import Report
from .terminal import counted, make_console

_REDRAW_SECONDS = 0.1


@contextmanager
def show_progress(runs: int | None, seconds: float | None) -> Generator[Callable[[Report], None]]:
    console = make_console(stderr=True)
    if not console.is_terminal:
        yield lambda _: None
        return
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    # It is redrawn from here, since a thread of its own would not survive the fork of the workers.
    with Progress(*columns, console=console, transient=True, auto_refresh=False) as progress:
        bar = progress.add_task("", total=seconds or runs)
        drawn = 0.0

        def update(report: Report) -> None:
            nonlocal drawn
            if time.perf_counter() - drawn < _REDRAW_SECONDS:
                return
            drawn = time.perf_counter()
            text = f"{counted(report.runs, 'run')}, {counted(len(report.findings), 'finding')}"
            if report.shrinking:
                text += f"; shrinking {report.shrinking[0].clause}, try {report.shrinking[1]}"
            progress.update(
                bar, completed=report.seconds if seconds else report.runs, description=text, refresh=True
            )

        yield update

"""The `explore` fixture."""

import os
import shlex
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest
from xxhash import xxh3_64_hexdigest

from ...spec.errors import BadInput
from .api import as_list, explore
from .report import Exploration


class ExploreWarning(UserWarning):
    """A finding that does not fail the test."""


class InPytest:
    def __init__(self, request: pytest.FixtureRequest, tmp_path: Path) -> None:
        self._config = request.config
        self._test: str = request.node.nodeid  # pyright: ignore[reportUnknownMemberType]
        self._tmp_path = tmp_path
        self._calls = 0

    def __call__(self, target: Any, *given: Any, **options: Any) -> Exploration:
        __tracebackhide__ = True
        folder = self._next_folder()
        options = {"first": True, **options, "writable": [self._tmp_path, *as_list(options.get("writable"))]}
        for name in ("seed", "runs"):
            if (value := self._config.getoption(f"pregelsim_{name}")) is not None:
                options[name] = value
        try:
            report = self._explore(folder, target, given, options)
        except BadInput as error:
            problem = f"pregelsim: {error}"
        else:
            problem = self._verdict(report)
            if problem is None:
                return report
        pytest.fail(problem, pytrace=False)

    def _next_folder(self) -> Path:
        """Each call in each test has its own, so that workers never share one."""
        self._calls += 1
        cache = getattr(self._config, "cache", None)
        root: Path = cache.mkdir("pregelsim") if cache else self._tmp_path
        return root / f"{xxh3_64_hexdigest(ascii(self._test).encode())[:12]}-{self._calls}"

    def _explore(
        self, folder: Path, target: Any, given: tuple[Any, ...], options: dict[str, Any]
    ) -> Exploration:
        if named := self._config.getoption("pregelsim_replay"):
            path = self._config.invocation_params.dir / str(named)
            # A test may explore several times, and the file is about one of them.
            test, _, call = path.parent.name.rpartition("-")
            if not (call.isdigit() and folder.name.startswith(f"{test}-")) or path.parent.name == folder.name:
                return explore(target, *given, **options | {"replay": path})
        if options.get("schedule") is not None:
            # Hypothesis remembers and replays its own failures.
            return explore(target, *given, **options)
        for path in sorted(folder.glob("*.json")):
            # The test may have changed, so that the file no longer fits.
            with suppress(BadInput):
                report = explore(target, *given, **options | {"replay": path, "replay_settings": False})
                if report.failed or report.interrupted:
                    return report
            path.unlink()
        report = explore(target, *given, **{"out": folder} | options)
        for finding in report.findings:
            if finding.file and finding.file.parent == folder and finding not in report.failures:
                finding.file.unlink(missing_ok=True)
                finding.file = None
        return report

    def _verdict(self, report: Exploration) -> str | None:
        if report.interrupted:
            raise KeyboardInterrupt
        if not report.failed:
            for finding in report.findings:
                warnings.warn(f"{finding.heading}: {finding.message}", ExploreWarning, stacklevel=3)
            return None
        here = self._config.invocation_params.dir
        file, separator, name = self._test.partition("::")
        test = os.path.relpath(self._config.rootpath / file, here) + separator + name
        parts: list[str] = []
        for finding in report.findings:
            parts.append(str(finding))
            if finding.file:
                command = ["pytest", test, f"--pregelsim-replay={os.path.relpath(finding.file, here)}"]
                parts[-1] += f"\n  Replay: {shlex.join(command)}"
        return "\n\n".join([*parts, report.totals()])

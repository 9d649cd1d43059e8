"""The target behind `exec:COMMAND`."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, contextmanager

from ....spec.scenario import Scenario
from ...stage import Stage
from ...target import Session, Target
from .link import Link
from .messages import Counterpart
from .session import StdioSession


class StdioTarget:
    """One process serves all its runs. It ends with this object, or with us."""

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command
        self.link = Link(command)
        hello = self.link.hello
        self.name = hello.name
        self.profile = hello.profile
        self.features = frozenset(hello.features)

    def versions(self) -> dict[str, str]:
        return self.link.hello.versions

    def counterpart(self) -> Target | None:
        declared = self.link.hello.counterpart
        return declared and _Counterpart(self, declared)

    @contextmanager
    def open(self, scenario: Scenario, stage: Stage, *, counterpart: bool = False) -> Generator[Session]:
        if not self.link.process.running:
            self.link = Link(self.command)
        try:
            yield StdioSession(self.link, scenario, stage, counterpart=counterpart)
        except BaseException:
            # It may be in the middle of a turn.
            self.link.process.stop()
            raise


class _Counterpart:
    """The engine's other interface, served by the same process."""

    def __init__(self, main: StdioTarget, declared: Counterpart) -> None:
        self.main = main
        self.name = main.name
        self.profile = declared.profile
        self.features = frozenset(declared.features)

    def versions(self) -> dict[str, str]:
        return self.main.versions()

    def counterpart(self) -> Target | None:
        return self.main

    def open(self, scenario: Scenario, stage: Stage) -> AbstractContextManager[Session]:
        return self.main.open(scenario, stage, counterpart=True)

"""LangGraph under `ainvoke` and `astream` or, with `threads`, under `invoke` and `stream`."""

import logging
import warnings
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager

from langsmith import tracing_context  # pyright: ignore[reportUnknownVariableType]

from ....spec.profile import Profile
from ....spec.program import with_delta_swapped
from ....spec.scenario import Scenario
from ...stage import Stage
from ...target import Session, Target
from ...virtual import World
from .build import build_graph
from .release import installed_versions, supported_features
from .session import LangGraphSession

# Generated programs provoke warnings on purpose. With a handler, they no longer fall through to stderr.
for _logger in ("langgraph", "concurrent.futures"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())

# The modules whose state the threads of a step share.
PREEMPTED_IN = ("langgraph.pregel._runner", "langgraph.pregel._loop", "langgraph.pregel._executor")


class LangGraphTarget:
    def __init__(self, *, threads: bool = False) -> None:
        self.threads = threads
        self.name = "langgraph-sync" if threads else "langgraph"
        self.features = supported_features(threads=threads)
        self.profile = Profile(
            siblings="await" if threads else "cancel",
            keeps_partial_writes=True,
            retry_restarts_children=True,
            router_forgets_ephemeral=True,
            defers_beside_sends=True,
            reruns_finished_handlers=True,
            restart_passes_breakpoint=True,
        )

    def versions(self) -> dict[str, str]:
        return installed_versions()

    def counterpart(self) -> Target | None:
        return LangGraphTarget(threads=not self.threads)

    def open(self, scenario: Scenario, stage: Stage) -> AbstractContextManager[Session]:
        return self.open_with(LangGraphSession, scenario, stage)

    @contextmanager
    def open_with(
        self, start: Callable[..., LangGraphSession], scenario: Scenario, stage: Stage
    ) -> Generator[Session]:
        # A user's environment may turn tracing on, and thousands of runs must not be uploaded.
        with warnings.catch_warnings(action="ignore"), tracing_context(enabled=False):
            programs = [scenario.program]
            if "migration" in scenario.spellings:
                programs.append(with_delta_swapped(scenario.program))
            graphs = [build_graph(each, scenario.spellings, threads=self.threads) for each in programs]
            with World() as world:
                if "preemption" in scenario.spellings:
                    world.preempt(PREEMPTED_IN, "langgraph.")
                session = start(graphs, scenario, stage, world, threads=self.threads)
                try:
                    yield session
                finally:
                    session.saver.fenced = True

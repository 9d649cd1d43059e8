"""One thread of one LangGraph graph, in a virtual world."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from langgraph.cache.memory import InMemoryCache  # pyright: ignore[reportMissingTypeStubs]
from langgraph.types import Command, StateUpdate

from ....spec.errors import HarnessError
from ....spec.paths import path_through
from ....spec.scenario import Scenario
from ....spec.trace import ABORTED, KNOWN_ERRORS, Request, Returned, Snapshot
from ...stage import Stage
from ...virtual import Blocked, Livelock, World
from . import release
from .config import split_config
from .gates import GATES, SCOPE, Gates
from .observe import Observer
from .reading import Reader
from .saver import GatedSaver
from .translate import CANCEL_REASON, describe_error, error_kind


class LangGraphSession:
    def __init__(
        self, graphs: list[Any], scenario: Scenario, stage: Stage, world: World, *, threads: bool
    ) -> None:
        """The first graph serves the first op, and the last all the others."""
        self.graphs = graphs
        self.scenario = scenario
        self.stage = stage
        self.world = world
        self.threads = threads
        self.gates = Gates(world, stage, partial_config="partial-config" in scenario.spellings)
        self.observer = Observer(scenario, self.gates)
        self.saver = GatedSaver(self.gates, slow=scenario.saver == "slow")
        self.cache = InMemoryCache[Any]()
        self.running: Any = None
        self.cancelled = False
        self.control: Any = None
        self.bound, self.given = split_config(scenario, "thread")
        self.reader = Reader(self._deployed, self.given["configurable"], None if threads else self._run)

    def call(self, request: Request) -> None:
        self.cancelled = self.gates.aborted = False
        self.control = release.RunControl() if release.RunControl else None
        self.observer.streamed_interrupts = []
        if self.threads:
            self.running = self.world.start_thread(lambda: self._serve(request))
        else:
            self.running = self.world.start_task(self._aserve(request))

    def settle(self) -> None:
        try:
            self.world.settle()
        except Livelock:
            # Nothing is left to run, so the driver will find that the call hung.
            self.crash()
            self.stage.parked.clear()
        except Blocked as blocked:
            raise HarnessError(f"the engine blocked outside the simulation:\n{blocked.stack}") from blocked

    def next_timer(self) -> float | None:
        deadline = self.world.next_timer()
        return None if deadline is None else deadline - self.world.now

    def fire_timer(self) -> None:
        self.world.advance(self.world.next_timer() or self.world.now)

    def cancel(self) -> None:
        self.cancelled = True
        self.running.cancel(CANCEL_REASON if "cancel-reason" in self.scenario.spellings else None)

    def drain(self) -> None:
        self.control.request_drain()

    def crash(self) -> None:
        self.saver.fenced = True
        self.world.kill()
        self.saver.fenced = False

    def state(self) -> Snapshot:
        return self._read(self.reader.latest, ())[0]

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        return self._read(lambda: self.reader.history(within), within)

    def evict(self) -> None:
        self.cache.clear()

    def _deployed(self) -> Any:
        graph = self.graphs[-1 if self.stage.op else 0]
        graph.checkpointer = None if self.scenario.saver == "none" else self.saver
        graph.cache = self.cache
        for config in self.bound:
            graph = graph.with_config(config)
        return graph

    def _serve(self, request: Request) -> None:
        graph, config = self._deployed(), self._config(request)
        try:
            if request.kind == "update":
                graph.bulk_update_state(config, _updates(request))
                returned = Returned("returned")
            elif self.scenario.streams:
                for chunk in graph.stream(self._input(request), config, **self._options()):
                    self.observer.take_chunk(chunk)
                returned = self.observer.streamed()
            else:
                returned = self.observer.invoked(
                    graph.invoke(self._input(request), config, **self._options())
                )
        except Exception as error:
            returned = self._failed(error)
        self.stage.end_call(returned)

    async def _aserve(self, request: Request) -> None:
        graph, config = self._deployed(), self._config(request)
        try:
            if request.kind == "update":
                await graph.abulk_update_state(config, _updates(request))
                returned = Returned("returned")
            elif self.scenario.streams:
                async for chunk in self._astream(graph, self._input(request), config):
                    self.observer.take_chunk(chunk)
                returned = self.observer.streamed()
            else:
                returned = self.observer.invoked(
                    await graph.ainvoke(self._input(request), config, **self._options())
                )
        except (Exception, asyncio.CancelledError) as error:
            returned = self._failed(error)
        self.stage.end_call(returned)

    def _astream(self, graph: Any, given: Any, config: dict[str, Any]) -> AsyncIterator[Any]:
        if "events" not in self.scenario.spellings:
            return graph.astream(given, config, **self._options())
        return (
            event["data"]["chunk"]
            async for event in graph.astream_events(given, config, version="v2", **self._options())
            if event["event"] == "on_chain_stream" and not event["parent_ids"]
        )

    def _failed(self, error: BaseException) -> Returned:
        if isinstance(error, asyncio.CancelledError) and self.cancelled:
            return Returned("cancelled")
        if type(error) is release.GraphDrained:
            return Returned("drained")
        # A release with no error of its own for that may rightly pass on the node's.
        is_nodes_own = (
            isinstance(error, asyncio.CancelledError)
            and self.gates.aborted
            and not release.NodeCancelledError
        )
        kind = ABORTED if is_nodes_own else error_kind(error)
        if kind not in KNOWN_ERRORS:
            self.stage.errors.setdefault(kind, describe_error(error))
        return Returned("raised", error=kind)

    def _config(self, request: Request) -> dict[str, Any]:
        scope = path_through(request.within) if request.kind == "update" else ""
        settings = self.given["configurable"] | {GATES: self.gates, SCOPE: scope}
        named = None if request.checkpoint is None else self.gates.checkpoints.ids[request.checkpoint]
        if request.within:
            settings |= self.reader.listed[named]
        elif named:
            settings |= {"checkpoint_ns": "", "checkpoint_id": named}
        return self.given | {"configurable": settings}

    def _input(self, request: Request) -> Any:
        if request.kind == "invoke":
            return request.values
        if not (request.values or request.goto or request.replies):
            return None
        by_id = {self.observer.interrupts.ids[reply.question.id]: reply.value for reply in request.replies}
        resume = request.replies[0].value if request.bare else by_id or None
        return Command(update=request.values or None, goto=list(request.goto), resume=resume)

    def _options(self) -> dict[str, Any]:
        scenario = self.scenario
        options: dict[str, Any] = (
            {} if scenario.durability == "async" else {"durability": scenario.durability}
        )
        if self.control:
            options["control"] = self.control
        if scenario.streams:
            options["stream_mode"] = scenario.stream_mode
            options["subgraphs"] = "subgraphs" in scenario.streams
        return options

    def _read(self, read: Callable[[], list[Any]], within: tuple[str, ...]) -> tuple[Snapshot, ...]:
        """The caller's own reads are not under test for timing, so they pass no gate."""
        slow, self.saver.slow = self.saver.slow, False
        try:
            states = read()
        except Exception as error:
            return (Snapshot(error=error_kind(error)),)
        finally:
            self.saver.slow = slow
        return tuple([self.observer.snapshot(state, within) for state in states])

    def _run(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        task = self.world.start_task(coroutine)
        self.settle()
        return task.result()


def _updates(request: Request) -> list[list[StateUpdate]]:
    """`update_state` is this with one node."""
    return [[StateUpdate(request.values or None, as_node) for as_node in request.as_nodes]]

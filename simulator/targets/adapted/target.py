"""The target for a Python engine, and its session in a virtual world."""

import asyncio
import logging
import traceback
from collections.abc import Generator, Mapping
from contextlib import contextmanager

from ....spec.errors import HarnessError
from ....spec.profile import Profile
from ....spec.scenario import Scenario
from ....spec.schedule import STEP_TIMEOUT
from ....spec.trace import Request, Returned, Snapshot
from ....spec.values import append, fold, visible
from ...adapter import Engine, Graph, Invoke
from ...stage import Stage
from ...target import Session, Target
from ...virtual import Blocked, Livelock, World
from .declarations import check_declarations
from .nodes import GatedNode
from .run import Run
from .store import GatedStore

_REDUCERS = {"append": append, "fold": fold}


class AdaptedTarget:
    def __init__(self, name: str, engine: Engine) -> None:
        check_declarations(name, engine)
        self.name = name
        self.engine = engine
        self.profile: Profile = getattr(engine, "profile", Profile())
        self.features = frozenset(engine.features)
        # The classes and places of the errors that have been pointed out.
        self._told: set[tuple[type, str]] = set()

    def versions(self) -> dict[str, str]:
        return dict(getattr(self.engine, "versions", {}))

    def counterpart(self) -> Target | None:
        return None

    @contextmanager
    def open(self, scenario: Scenario, stage: Stage) -> Generator[Session]:
        with World() as world:
            run = Run(world, stage, self.engine.errors)
            yield _Session(self, scenario, run)
        for error in run.surprises:
            self._point_out(error)

    def _point_out(self, error: BaseException) -> None:
        """A trace keeps only an error's class, which is too little to find a slip by."""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.filename}, line {frame.lineno}"
        if (type(error), place) not in self._told:
            self._told.add((type(error), place))
            message = f"{self.name} raised {error!r:.300} at {place}, which is not among its `errors`"
            logging.getLogger(__name__).warning(message)


class _Session:
    running: asyncio.Task[None]

    def __init__(self, target: AdaptedTarget, scenario: Scenario, run: Run) -> None:
        self.target = target
        self.scenario = scenario
        self.run = run
        self.kinds = scenario.program.kinds()
        self.store = GatedStore(run, self.kinds, slow=scenario.saver == "slow")
        self.invoke: Invoke | None = None

    def call(self, request: Request) -> None:
        self.run.begin_call()
        self.invoke = self.invoke or self._build()
        self.running = self.run.world.start_task(self._serve(self.invoke, request))

    def settle(self) -> None:
        try:
            self.run.world.settle()
        except Livelock:
            # With nothing left to run, the driver finds that the call hung.
            self.crash()
            self.run.stage.parked.clear()
        except Blocked as blocked:
            self.run.misuse = f"blocked outside the simulation:\n{blocked.stack}"
        if self.run.misuse:
            raise HarnessError(f"the adapter {self.target.name} {self.run.misuse}")

    def next_timer(self) -> float | None:
        world = self.run.world
        return None if (due := world.next_timer()) is None else due - world.now

    def fire_timer(self) -> None:
        self.run.world.advance(self.run.world.now + (self.next_timer() or 0))

    def cancel(self) -> None:
        self.running.cancel()

    def drain(self) -> None:
        raise AssertionError("an Engine cannot declare drains")

    def crash(self) -> None:
        self.store.fenced = True
        self.run.world.kill()
        self.store.fenced = False
        self.invoke = None

    def state(self) -> Snapshot:
        return next(iter(self.history()), Snapshot())

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        return tuple(reversed(self.store.snapshots))

    def evict(self) -> None:
        raise AssertionError("an Engine cannot declare a cache")

    def _build(self) -> Invoke:
        scenario, program = self.scenario, self.scenario.program
        graph = Graph(
            dict(self.kinds),
            {key: _REDUCERS[kind] for key, kind in self.kinds.items() if kind in _REDUCERS},
            tuple([GatedNode(node, self.kinds, self.run) for node in program.nodes]),
            program.entry,
            program.joins,
            scenario.recursion_limit,
            scenario.max_concurrency,
            STEP_TIMEOUT if program.step_timeout else None,
            None if scenario.saver == "none" else self.store,
        )
        try:
            invoke: object = self.target.engine.build(graph)
        except Exception:
            raise HarnessError(
                f"the adapter {self.target.name} could not build a graph:\n{traceback.format_exc().rstrip()}"
            ) from None
        if not callable(invoke):
            raise HarnessError(f"the adapter {self.target.name} built {invoke!r}, which is no function")
        return invoke

    async def _serve(self, invoke: Invoke, request: Request) -> None:
        run = self.run
        try:
            pending: object = invoke(dict(request.values) if request.kind == "invoke" else None)
            if not hasattr(pending, "__await__"):
                return run.complain(f"built a function that gave {pending!r:.100}, which cannot be awaited")
            output: object = await pending
        except (Exception, asyncio.CancelledError) as error:
            cancelled = isinstance(error, asyncio.CancelledError) and self.running.cancelling()
            returned = Returned("cancelled") if cancelled else Returned("raised", error=run.error_kind(error))
            if returned.error == type(error).__name__:
                run.surprises.append(error)
        else:
            if not isinstance(output, Mapping):  # pyright: ignore[reportUnnecessaryIsInstance]
                return run.complain(f"gave {output!r:.100} as the final state, which is no mapping")
            returned = Returned("returned", run.copied(visible(self.kinds, output)), ())
        run.stage.end_call(returned)
        return None

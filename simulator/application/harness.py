"""Loads an application once, and runs it as often as it is asked to."""

import asyncio
import contextvars
import inspect
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    ExitStack,
    contextmanager,
)
from pathlib import Path
from typing import Any, Self, cast

from attrs import frozen
from langgraph.graph import StateGraph  # pyright: ignore[reportMissingTypeStubs]
from langgraph.pregel import Pregel  # pyright: ignore[reportMissingTypeStubs]

from ...spec.errors import BadInput, HarnessError
from ..virtual import Blocked, World
from ..virtual.clock import EPOCH
from ..virtual.patches.threads import keep_identity
from . import frames, surroundings
from .adoption import adopt
from .calls_out import CallsOut
from .driver import Driver, Stuck, WasRefused
from .frozen import type_of
from .guard import Guard, Refusal
from .isolation import Diversions
from .operator import Operator, fresh_config
from .rewinding import Rewinder
from .run import Run
from .scene import Scene, Scheduler
from .schedulers import Replaying
from .script import Script
from .timing import LateClock

# A shifted run is on another day, at another time of day, and everything in it takes longer.
_SHIFT_SECONDS = 411 * 86_400 + 7 * 3_600 + 23 * 60 + 17
_SHIFT_DRIFT = 1.372_917
_IMPORT_PATIENCE = 300.0
_OPT_INS = {
    "network": "--allow network",
    "subprocess": "--allow subprocess",
    "files": "--writable FOLDER or --allow files",
}

# The threads that each TARGET started when it was imported, which happens once in a process.
_import_threads: dict[str, list[Any]] = {}


@frozen
class Conditions:
    """What is the same for all the runs of one exploration."""

    seed: int = 0
    epoch: int = EPOCH
    allowed: frozenset[str] = frozenset()
    writable: tuple[str, ...] = ()
    # Real seconds without progress, after which the application is taken to be blocked for good.
    patience: float = 30.0


class Harness:
    """While it is entered, the standard library and LangGraph are patched."""

    def __init__(self, conditions: Conditions, calls_out: CallsOut) -> None:
        self._calls_out = calls_out
        self.conditions = conditions
        self.guard = Guard(conditions.allowed, conditions.writable)
        self._undo = ExitStack()
        self._diversions = Diversions(self._undo)
        self._target: Any = None
        self._is_graph = False
        self.rewinder = Rewinder()
        self._threads: list[Any] = []

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.push(self._undo)
            self._undo.enter_context(self._calls_out.installed())
            self._set_time = surroundings.prepare(self._undo, self.conditions.epoch)
            surroundings.silence(self._undo)
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def load(self, name: str, importer: Callable[[str], object]) -> object:
        """Import under the guard and the virtual clock."""
        with self._staged(Run(), Replaying(), {}, patience=_IMPORT_PATIENCE) as (world, scene, driver):
            try:
                loaded = _on_a_thread(world, driver, lambda: importer(name))
            except BadInput as error:
                if error.__cause__ is None or not error.__cause__.__traceback__:
                    raise
                raise BadInput(f"cannot import {name}:\n{frames.users_traceback(error.__cause__)}") from None
            except (Stuck, SystemExit) as error:
                raise BadInput(f"cannot import {name}: it exits, or never ends ({error})") from None
            alive = [each for each in scene.threads if each[0].is_alive()]
            _import_threads[name] = alive or _import_threads.get(name, [])
            self._threads += _import_threads[name]
        module = sys.modules.get(name.rpartition(":")[0].partition(".")[0])
        if not name.rpartition(":")[0].endswith(".py") and (file := getattr(module, "__file__", None)):
            frames.claim(Path(file).parent)
        return loaded

    def take(self, target: object, *others: object, checks: Sequence[object] = ()) -> None:
        """`target` is a graph, a builder or a factory. `others` may also hold things of the application's."""
        if isinstance(target, StateGraph):
            target = _compiled(target)
        if not isinstance(target, Pregel) and not callable(target):
            kind = type(target).__name__
            raise BadInput(
                f"the target is of type {kind}, not a LangGraph graph, a builder or a factory for one"
            )
        self._target, self._is_graph = cast(Any, target), isinstance(target, Pregel)
        adopt([self._target, *others], self._undo)
        self.rewinder = Rewinder(self._target, *checks)
        self._undo.callback(self.rewinder.rewind)

    def run(
        self,
        script: Script,
        scheduler: Scheduler,
        choices: Mapping[str, int],
        *,
        watched: bool = False,
        shifted: Run | None = None,
    ) -> Run:
        """A watched run also keeps what each task read and wrote.

        A shifted one follows the run that is given, with other times and ids.
        """
        run = Run(watched)
        self.rewinder.rewind()
        contextvars.Context().run(self._play, run, script, scheduler, choices, shifted)
        return run

    def _play(
        self, run: Run, script: Script, scheduler: Scheduler, choices: Mapping[str, int], shifted: Run | None
    ) -> None:
        with self._staged(run, Replaying(), choices, shifted=shifted) as (world, scene, driver):
            config, resources = fresh_config(script), AsyncExitStack()
            scene.threads += self._threads
            driver.start_threads(self._threads)
            graph = self._target if self._is_graph else self._make(world, driver, run, config, resources)
            for name in ("checkpointer", "store"):
                self._diversions.cover(graph.__dict__.get(name))
            scene.threads = [each for each in scene.threads if each[0].is_alive()]
            scene.scheduler = scheduler
            run.gates.clear()
            run.moves.clear()
            run.events.clear()
            try:
                Operator(world, scene, driver, script, graph, config).play()
                if graph is not self._target:
                    scene.scheduler = Replaying()
                    driver.finish(world.start_task(resources.aclose()))
            except Stuck as stuck:
                run.stuck = str(stuck)
            except SystemExit as error:
                run.error = error

    def _make(
        self, world: World, driver: Driver, run: Run, config: dict[str, Any], resources: AsyncExitStack
    ) -> Any:
        factory = self._target
        try:
            made = _on_a_thread(world, driver, lambda: _call_factory(factory, config))
            if inspect.isawaitable(made) or isinstance(
                made, AbstractContextManager | AbstractAsyncContextManager
            ):
                task = world.start_task(_resolve(made, resources))
                driver.finish(task)
                made = task.result()
        except (WasRefused, Blocked):
            raise
        except (Exception, SystemExit) as error:
            raise BadInput(f"the factory failed:\n{frames.users_traceback(error)}") from None
        if type_of(made) is tuple and len(made) == 2:
            made, run.outside = made
        graph: Any = _compiled(made) if isinstance(made, StateGraph) else made
        if not isinstance(graph, Pregel):
            raise BadInput(
                f"the factory returned a value of type {type(graph).__name__}, not a graph or a builder"
            )
        return cast(Any, graph)

    @contextmanager
    def _staged(
        self,
        run: Run,
        scheduler: Scheduler,
        choices: Mapping[str, int],
        *,
        shifted: Run | None = None,
        patience: float | None = None,
    ) -> Generator[tuple[World, Scene, Driver]]:
        conditions = self.conditions
        patience = patience or conditions.patience
        shift = shifted is not None
        clock = LateClock(conditions.epoch + shift * _SHIFT_SECONDS, self._set_time, shift * _SHIFT_DRIFT)
        scene = Scene(run, clock, scheduler, choices, conditions.seed, ids=shift)
        world = World(conditions.seed, patience=patience, hooks=scene)
        driver = Driver(world, scene, self.guard, patience)
        try:
            with self._calls_out.connected(scene, self.guard, shifted), self.guard.armed(), world:
                yield world, scene, driver
        except Blocked as blocked:
            raise HarnessError(_explain_block(blocked)) from None
        except Exception:
            if not self.guard.refusals:
                raise
        finally:
            driver.tidy()
        if self.guard.refusals:
            raise BadInput(_explain_refusal(self.guard.refusals[0]))


def _on_a_thread(world: World, driver: Driver, work: Callable[[], Any]) -> Any:
    def as_main_thread() -> Any:
        keep_identity()
        return work()

    call = world.start_thread(as_main_thread)
    driver.finish(call)
    return call.result()


def _call_factory(factory: Callable[..., Any], config: dict[str, Any]) -> Any:
    parameters = list(inspect.signature(factory).parameters.values())
    for each in parameters:
        required = each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if each.name == "config" or (required and each is parameters[0]):
            return factory(config) if each.kind is each.POSITIONAL_ONLY else factory(**{each.name: config})
    return factory()


async def _resolve(made: Any, resources: AsyncExitStack) -> Any:
    if isinstance(made, AbstractAsyncContextManager):
        return await resources.enter_async_context(cast(AbstractAsyncContextManager[Any], made))
    if isinstance(made, AbstractContextManager):
        return resources.enter_context(cast(AbstractContextManager[Any], made))
    return await cast(asyncio.Future[Any], made)


def _compiled(builder: Any) -> Any:
    try:
        return builder.compile()
    except Exception as error:
        raise BadInput(f"the builder does not compile: {error}") from None


def _explain_refusal(refusal: Refusal | str) -> str:
    if isinstance(refusal, str):
        return refusal
    who = f"node {refusal.task}" if refusal.task else "the application, outside any node,"
    where = f" ({refusal.place})" if refusal.place else ""
    message = (
        f"{who} tried to {refusal.what}{where}. That was refused, because the graph runs hundreds of times."
    )
    opt_in = refusal.permission and f"To permit it, give {_OPT_INS[refusal.permission]}."
    return " ".join(filter(None, (message, refusal.advice, opt_in)))


def _explain_block(blocked: Blocked) -> str:
    return (
        f"the application made no progress for {blocked.seconds:g} real seconds, in something that is not "
        f"simulated. If it is only slow, raise --patience. It was at:\n{blocked.stack}"
    )

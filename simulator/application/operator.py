"""Sends an application its inputs and answers and, after a fault, resumes it as an operator would."""

import asyncio
import copy
import itertools
from typing import Any

from langgraph.channels import UntrackedValue  # pyright: ignore[reportMissingTypeStubs]
from langgraph.errors import GraphRecursionError
from langgraph.types import Command

from ..virtual import World
from ..virtual.patches.threads import keep_identity
from .driver import Driver
from .frozen import freeze
from .isolation import SceneStore
from .run import Attempt, Event
from .saver import SceneSaver
from .scene import Scene
from .schedule import ABANDON, CANCEL, CRASH, FAIL
from .script import Script

_INTERRUPT = "__interrupt__"
_NOTHING: Any = object()
_thread_numbers = itertools.count()


def fresh_config(script: Script) -> dict[str, Any]:
    """Its thread id has the form of a time-based uuid, so it is masked wherever it turns up in a result."""
    thread = f"00000000-0000-7000-8000-{next(_thread_numbers):012x}"
    settings = {"thread_id": thread, **script.config.get("configurable", {})}
    return {**script.config, "configurable": settings}


def copied(value: Any) -> Any:
    """Runs must not share what they are given, where it can be copied at all."""
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


class Operator:
    def __init__(
        self, world: World, scene: Scene, driver: Driver, script: Script, graph: Any, config: dict[str, Any]
    ) -> None:
        self._world = world
        self._scene = scene
        self._driver = driver
        self._script = script
        self._run = scene.run
        self._threads = list(scene.threads)
        self._graph = graph = copy.copy(graph)
        if not isinstance(graph.checkpointer, SceneSaver):
            graph.checkpointer = SceneSaver(scene, None)
        if graph.store is None:
            graph.store = SceneStore(scene)
        self._saver: SceneSaver = graph.checkpointer
        own_limit: int = dict[str, Any](graph.config or {}).get("recursion_limit", script.max_steps + 1)
        self._limit_is_ours = "recursion_limit" not in config and own_limit > script.max_steps
        self._config = {"recursion_limit": script.max_steps, **config} if self._limit_is_ours else config
        self._context = _default_context(graph) if script.context is None else copied(script.context)
        self._run.untracked = frozenset(
            key for key, each in graph.channels.items() if type(each) is UntrackedValue
        )
        self._run.managed = frozenset(key for key, each in graph.channels.items() if isinstance(each, type))
        self._values: Any = _NOTHING
        self._questions: dict[str, Any] = {}
        self._paused = False
        self._pauses = 0

    def play(self) -> None:
        run, turns = self._run, self._script.turns
        for number, given in enumerate(turns, 1):
            can_abandon = number < len(turns) and not self._script.sync
            self._scene.barred = frozenset(
                (CANCEL, ABANDON) if self._script.sync else () if can_abandon else (ABANDON,)
            )
            self._take_turn(given)
            if run.error is not None or run.not_covered:
                return
            run.ends.append(
                {
                    "state": freeze(run.state),
                    "waiting": sorted([[task, freeze(asked)] for task, asked in run.waiting], key=repr),
                }
            )
            if run.waiting:
                return

    def _take_turn(self, given: Any) -> None:
        run, inputs_before = self._run, self._saver.inputs_stored
        request, wording = copied(given), "input"
        while True:
            first_event = len(run.events)
            fault, error = self._call(request, wording)
            struck = fault is not None or self._was_struck_since(first_event, raised=error is not None)
            if fault == ABANDON:
                run.comparable = False
                return
            if struck and (error is not None or fault == CRASH):
                lost = self._saver.inputs_stored == inputs_before and not isinstance(given, Command | None)
                request, wording = (copied(given), "input again") if lost else (None, "resume")
                continue
            if fault is not None:
                # A node has swallowed the cancellation.
                run.comparable = False
            if error is not None:
                self._failed(error)
                return
            run.state = self._stored_values() if self._values is _NOTHING else self._values
            if not self._paused or (request := self._reply()) is _NOTHING:
                return
            wording = "resume" if request is None else "answers"

    def _call(self, request: Any, wording: str) -> tuple[str | None, BaseException | None]:
        world, run = self._world, self._run
        self._values, self._questions, self._paused = _NOTHING, {}, False
        run.events.append(Event("call", "", wording))
        sync = self._script.sync
        call = (
            world.start_thread(lambda: self._stream(request))
            if sync
            else world.start_task(self._astream(request))
        )
        fault = self._driver.finish(call)
        if fault == CRASH:
            run.events.append(Event("outcome", "", "crashed"))
            self._driver.restart(self._threads)
            return fault, None
        error = call.result() if not call.cancelled() else asyncio.CancelledError()
        if error is not None or self._paused:
            self._driver.finish_leftovers()
        outcome = "returned" if error is None else "cancelled" if fault else "raised"
        run.events.append(Event("outcome", "", outcome))
        return fault, error

    def _was_struck_since(self, first_event: int, *, raised: bool) -> bool:
        """A failure that the graph absorbs without trying the task again is part of what the graph does."""
        run = self._run
        if not run.moves:
            return False
        faults = [event.detail for event in run.events[first_event:] if event.what == "fault"]
        for move, attempt in faults:
            if not raised and move.action == FAIL and not self._was_retried(move.gate.task, attempt):
                run.comparable = False
        return bool(faults)

    def _was_retried(self, task: str, struck: Attempt | None) -> bool:
        events = self._run.events
        at = max(at for at, event in enumerate(events) if event.what == "fault" and event.task == task)
        if struck is not None and struck.outcome == "running":
            return False
        return any(
            each.began > at and (each.visit == struck.visit if struck else each.path == task)
            for each in self._run.attempts
        )

    def _failed(self, error: BaseException) -> None:
        if isinstance(error, GraphRecursionError) and self._limit_is_ours:
            self._run.not_covered = f"it took more than {self._script.max_steps} steps in one call"
        else:
            self._run.error = error

    def _reply(self) -> Any:
        """The next request after a pause, or `_NOTHING`."""
        scene, run, script = self._scene, self._run, self._script
        self._pauses += 1
        if self._pauses > script.max_interrupts + len(run.faults):
            run.not_covered = f"it paused more than {script.max_interrupts} times"
            return _NOTHING
        if not self._questions:
            return None
        replies: dict[str, Any] = {}
        unanswered: list[tuple[str, Any]] = []
        for name, question in self._questions.items():
            _, task, key = scene.askers.get(name, (None, "", "answer"))
            answer = next((each for each in script.answers if each.matches(task, question)), None)
            if answer is None:
                unanswered.append((task, question))
                continue
            reply = answer.replies[scene.choose(key, len(answer.replies))]
            replies[name] = copied(reply(question) if callable(reply) else reply)
            run.events.append(Event("answer", task, freeze(replies[name])))
        if not replies:
            run.waiting = unanswered
        return Command(resume=replies) if replies else _NOTHING

    def _options(self) -> dict[str, Any]:
        options = {"stream_mode": ["updates", "values"], "context": self._context}
        return {**options, "durability": self._script.durability} if self._script.durability else options

    def _stream(self, request: Any) -> BaseException | None:
        keep_identity()
        try:
            for mode, chunk in self._graph.stream(request, self._config, **self._options()):
                self._take(mode, chunk)
        except (Exception, SystemExit) as error:
            return error
        return None

    async def _astream(self, request: Any) -> BaseException | None:
        try:
            async for mode, chunk in self._graph.astream(request, self._config, **self._options()):
                self._take(mode, chunk)
        except (Exception, asyncio.CancelledError) as error:
            return error
        return None

    def _take(self, mode: str, chunk: Any) -> None:
        if type(chunk) is dict and _INTERRUPT in chunk:
            self._paused = True
            self._questions.update({each.id: each.value for each in chunk[_INTERRUPT]})  # pyright: ignore
        elif mode == "values":
            self._values = chunk
            if self._script.keeps_steps:
                self._run.steps.append(copied(chunk))

    def _stored_values(self) -> Any:
        """A call that finds nothing left to do may stream nothing."""
        call = self._world.start_task(self._graph.aget_state(self._config))
        self._driver.finish(call)
        return call.result().values


def _default_context(graph: Any) -> Any:
    try:
        return graph.context_schema() if graph.context_schema else None
    except (TypeError, ValueError):
        # It has required fields, which only the user can fill.
        return None

"""Puts gates round every task that LangGraph runs, at any depth, with no change to the graph.

All tasks go through two functions of its runner, which have kept their names since 1.0.
"""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from importlib import import_module
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt

from ...spec.paths import task_path
from ..virtual.patches.registry import Patches
from ..virtual.process import Process
from .frozen import freeze
from .run import Attempt, Event
from .scene import Scene, current_scene
from .strands import CURRENT, Strand

TASKS = Patches()
RESUME = "__resume__"
_CALL = "__pregel_call"

_runner = import_module("langgraph.pregel._runner")
_real_run, _real_arun = _runner.run_with_retry, _runner.arun_with_retry


def in_scene(process: Process) -> bool:
    return type(process.hooks) is Scene


@TASKS.simulates(_runner, "run_with_retry", when=in_scene)
def run_task(process: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
    if task.name == "__start__":
        return _real_run(task, *args, **kwargs)
    with _GatedTask(process.hooks, task, kwargs):
        return _real_run(task, *args, **kwargs)


async def _arun_task(task: Any, *args: Any, **kwargs: Any) -> Any:
    scene = current_scene()
    if scene is None or task.name == "__start__":
        return await _real_arun(task, *args, **kwargs)
    with _GatedTask(scene, task, kwargs):
        return await _real_arun(task, *args, **kwargs)


TASKS.substitute(_runner, "arun_with_retry", _arun_task)


class _GatedTask:
    """Stands in for the runnable that is a task's body, writers and routers. It is called for each try."""

    def __init__(self, scene: Scene, task: Any, options: dict[str, Any]) -> None:
        self.scene = scene
        self.task = task
        self.proc = task.proc
        self.outer = CURRENT.get()
        self.at_finish = False
        self.step: int = task.config["metadata"]["langgraph_step"]
        self.namespace, _, _ = task.config["configurable"]["checkpoint_ns"].rpartition("|")
        pushed = task.path[0] == "__pregel_push"
        self.is_call = pushed and isinstance(task.path[1], tuple)
        index = task.path[2 if self.is_call else 1] if pushed else None
        parent = scene.strand()
        name = task_path("", task.name, index if isinstance(index, int) else None)
        within = parent.visit
        # LangGraph numbers a task's subgraph calls as they arrive, which holds only for calls in sequence.
        if (nth_call := self.namespace.rpartition("|")[2]).isdigit() and "/" not in within.rpartition("|")[2]:
            within += f"#{nth_call}"
        step = f"step {self.step} of {within}" if within else f"step {self.step}"
        group = f"the calls of {within}" if self.is_call else step
        self.strand = Strand(
            parent, task_path(parent.path, name), task_path(within, f"{name}@{self.step}"), group
        )
        self.strand.attempt = None
        scene.task_paths[task.id] = self.strand.path
        if scene.run.watched and (call := options.get("configurable", {}).get(_CALL)):
            options["configurable"] = {**options["configurable"], _CALL: partial(self._note_call, call)}

    def _note_call(self, call: Any, *args: Any, **kwargs: Any) -> Any:
        future = call(*args, **kwargs)
        self.scene.calls.append((self.strand.path, future))
        return future

    def __enter__(self) -> None:
        CURRENT.set(self.strand)
        object.__setattr__(self.task, "proc", self)

    def __exit__(self, *_: object) -> None:
        object.__setattr__(self.task, "proc", self.proc)
        CURRENT.set(self.outer)

    def invoke(self, given: Any, config: Any) -> Any:
        self.scene.block("start")
        attempt = self._begin(given)
        try:
            result = self.proc.invoke(given, config)
            self._returned(attempt)
            self.scene.block("finish")
        except BaseException as error:
            self._end(attempt, error)
            raise
        self._end(attempt, None)
        return result

    async def ainvoke(self, given: Any, config: Any, *, streaming: bool = False) -> Any:
        await self.scene.wait("start")
        attempt = self._begin(given)
        try:
            if streaming:
                result = [chunk async for chunk in self.proc.astream(given, config)]
            else:
                result = await self.proc.ainvoke(given, config)
            self._returned(attempt)
            await self.scene.wait("finish")
        except BaseException as error:
            self._end(attempt, error)
            raise
        self._end(attempt, None)
        return result

    async def astream(self, given: Any, config: Any) -> AsyncIterator[Any]:
        for chunk in await self.ainvoke(given, config, streaming=True):
            yield chunk

    def _begin(self, given: Any) -> Attempt:
        scene, strand, task, run = self.scene, self.strand, self.task, self.scene.run
        *_, checkpoint = task.config["configurable"]["checkpoint_map"].values()
        attempt = strand.attempt = Attempt(
            task.name,
            strand.path,
            strand.visit,
            task.id,
            self.namespace,
            checkpoint,
            self.step,
            self.is_call,
            len(run.events),
        )
        # A rerun draws new ids and numbers, as it would in production.
        strand.begin(f"{strand.visit} {scene.visits[strand.visit]}")
        scene.visits[strand.visit] += 1
        run.attempts.append(attempt)
        run.events.append(Event("began", strand.path, attempt))
        self.at_finish = False
        if run.watched:
            attempt.read = freeze(given)
            if not self.is_call:
                scene.mutations.begin(attempt, given)
        return attempt

    def _returned(self, attempt: Attempt) -> None:
        self.at_finish = True
        if self.scene.run.watched:
            attempt.wrote = freeze([list(write) for write in self.task.writes if write[0] != RESUME])
            self.scene.mutations.look(attempt)

    def _end(self, attempt: Attempt, error: BaseException | None) -> None:
        scene, writes = self.scene, self.task.writes
        if scene.process.fibers.dying:
            return
        if error is None or isinstance(error, GraphBubbleUp):
            attempt.outcome = "interrupted" if isinstance(error, GraphInterrupt) else "returned"
        else:
            attempt.outcome = "stopped" if isinstance(error, asyncio.CancelledError) else "failed"
            if self.at_finish:
                # The gate stands for the body's last line, where nothing has been written yet.
                answers = [write for write in writes if write[0] == RESUME]
                writes.clear()
                writes.extend(answers)
            attempt.in_router = any(channel != RESUME for channel, _ in writes)
        if isinstance(error, GraphInterrupt):
            self._note_questions(error)
        attempt.ended = len(scene.run.events)
        scene.run.events.append(Event("ended", attempt.path, (attempt, error)))
        scene.mutations.end(attempt)

    def _note_questions(self, error: GraphInterrupt) -> None:
        answered = len(self.task.config["configurable"]["__pregel_scratchpad"].resume)
        for question in error.args[0] if error.args else ():
            known = self.scene.askers.get(question.id)
            if known is None or known[0] is not question:
                key = f"answer {answered} of {self.strand.visit}"
                self.scene.askers[question.id] = question, self.strand.path, key

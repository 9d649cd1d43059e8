"""The nodes that an adapter is given: each call runs a behaviour, parking at its gates."""

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from ....spec.behaviour import run_router, run_work
from ....spec.effects import Behaviour, Cancelled, Gate, failure_for
from ....spec.paths import task_path
from ....spec.program import Node, Retry, Sleep
from ....spec.schedule import NODE_TIMEOUT, RETRY_INTERVAL
from ....spec.trace import RETRYABLE_ERRORS, Actor, Result
from ....spec.values import Kinds, Values
from ...adapter import RetryPolicy
from .run import Run


class GatedNode:
    def __init__(self, node: Node, kinds: Kinds, run: Run) -> None:
        self._node = node
        self._kinds = kinds
        self._run = run
        # The latest task at each Send index, which a router there belongs to.
        self._actors: dict[int | None, Actor] = {}
        self.name = node.name
        self.edges = node.edges
        self.has_router = node.router is not None
        self.retries = tuple([self._policy(retry) for retry in node.retries])
        self.timeout: float | None = NODE_TIMEOUT if node.timeout else None
        self.defer = node.defer

    async def run(self, state: Mapping[str, Any], step: int, index: int | None = None) -> Result:
        run = self._run
        if type(step) is not int or not hasattr(state, "items"):
            run.complain(f"ran {self.name!r} with {state!r:.100} and {step!r:.100}, not a state and a step")
            return Result({})
        who = self._actors[index] = Actor(task_path("", self.name, index), run.origin_of(step), step)
        given = run.copied(dict(state))
        return await self._perform(run_work(self._node, self._kinds, who, given, run.stage.log), state, given)

    async def route(self, state: Mapping[str, Any], index: int | None = None) -> Result:
        run, router = self._run, self._node.router
        if router is None or index not in self._actors or not hasattr(state, "items"):
            run.complain(f"routed {self.name!r}, which takes a router, a task that has run, and a state")
            return Result({})
        given = run.copied(dict(state))
        behaviour = run_router(router, self._kinds, self._actors[index], given, run.stage.log)
        return await self._perform(behaviour, state, given)

    def run_blocking(self, state: Mapping[str, Any], step: int, index: int | None = None) -> Result:
        return self._block(self.run(state, step, index))

    def route_blocking(self, state: Mapping[str, Any], index: int | None = None) -> Result:
        return self._block(self.route(state, index))

    def _block(self, coroutine: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(coroutine, self._run.world.future().get_loop()).result()

    async def _perform(self, behaviour: Behaviour, state: Mapping[str, Any], given: Values) -> Result:
        """`given` is our copy of the engine's `state`, kept up to date so that a change is noticed."""
        try:
            effect = next(behaviour)
            while True:
                fault = None
                if isinstance(effect, Gate):
                    fault = await self._run.wait(effect.task, effect.kind)
                else:
                    assert isinstance(effect, Sleep)
                    await asyncio.sleep(effect.seconds)
                if state != given:
                    given.clear()
                    given.update(self._run.copied(dict(state)))
                effect = behaviour.throw(failure_for(fault)) if fault else next(behaviour)
        except StopIteration as stop:
            # The trace keeps the original, which an engine may not change.
            return deepcopy(stop.value)
        except asyncio.CancelledError:
            with suppress(Cancelled):
                behaviour.throw(Cancelled())
            raise

    def _policy(self, retry: Retry) -> RetryPolicy:
        kinds = RETRYABLE_ERRORS if retry.on == "any" else {retry.on}

        def matches(error: BaseException) -> bool:
            return self._run.error_kind(error) in kinds

        return RetryPolicy(retry.attempts, matches, RETRY_INTERVAL)

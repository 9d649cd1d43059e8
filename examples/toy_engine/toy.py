"""A small Pregel engine. It knows nothing of pregelsim."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

State = dict[str, Any]


class Conflict(Exception):
    """Two tasks of a step wrote a key that has no reducer."""


class TooManySteps(Exception):
    pass


@dataclass
class Vertex:
    run: Callable[[State, int], Awaitable[State]]
    edges: list[str]
    route: Callable[[State], Awaitable[list[str]]] | None = None


@dataclass
class Toy:
    reducers: dict[str, Callable[[Any, Any], Any]]
    entry: list[str]
    max_steps: int
    vertices: dict[str, Vertex] = field(default_factory=dict[str, Vertex])

    async def invoke(self, state: State) -> State:
        due, step = set(self.entry), 0
        while due:
            step += 1
            if step > self.max_steps:
                raise TooManySteps
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self.run_task(name, state, step)) for name in sorted(due)]
            results = [task.result() for task in tasks]
            state = self.merge(state, [update for update, _ in results])
            due = {name for _, targets in results for name in targets}
        return state

    async def run_task(self, name: str, state: State, step: int) -> tuple[State, list[str]]:
        vertex = self.vertices[name]
        update = await vertex.run(state, step)
        routed = await vertex.route(self.merge(state, [update])) if vertex.route else []
        return update, vertex.edges + routed

    def merge(self, state: State, updates: list[State]) -> State:
        merged = dict(state)
        written: set[str] = set()
        for update in updates:
            for key, value in update.items():
                if key in written and key not in self.reducers:
                    raise Conflict(key)
                reduces = key in self.reducers and key in merged
                merged[key] = self.reducers[key](merged[key], value) if reduces else value
                written.add(key)
        return merged

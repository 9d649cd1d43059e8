"""Reads a thread's state, and lists its checkpoints or those of a subgraph."""

from collections.abc import Callable, Coroutine
from typing import Any

# Takes a coroutine to its end in the virtual world.
Run = Callable[[Coroutine[Any, Any, Any]], Any]


class Reader:
    """With `run` it uses the async interface."""

    def __init__(self, deployed: Callable[[], Any], thread: dict[str, Any], run: Run | None) -> None:
        self.deployed = deployed
        self.config = {"configurable": thread}
        self.run = run
        # How the last listing named each checkpoint and, under None, its subgraph. An id is not enough.
        self.listed: dict[object, dict[str, Any]] = {}

    def latest(self) -> list[Any]:
        graph, config = self.deployed(), self.config
        return [self.run(graph.aget_state(config)) if self.run else graph.get_state(config)]

    def history(self, within: tuple[str, ...]) -> list[Any]:
        history = self._list(self.config)
        for name in within:
            history = next(filter(None, (self._run_under(parent, name) for parent in history)), list[Any]())
        for settings in (each.config["configurable"] for each in history):
            self.listed[settings["checkpoint_id"]] = settings
        return history

    def _list(self, config: Any) -> list[Any]:
        graph = self.deployed()

        async def listing() -> list[Any]:
            return [each async for each in graph.aget_state_history(config)]

        return self.run(listing()) if self.run else list(graph.get_state_history(config))

    def _run_under(self, parent: Any, name: str) -> list[Any]:
        """A subgraph with its own thread lists the checkpoints of its other runs too."""
        at = parent.config["configurable"]["checkpoint_id"]
        tasks = [task for task in parent.tasks if task.path == ("__pregel_pull", name) and task.state]
        if not tasks:
            return []
        self.listed = {None: tasks[0].state["configurable"]}
        return [
            each for each in self._list(tasks[0].state) if at in each.metadata.get("parents", {}).values()
        ]

"""Reads LangGraph's results, stream chunks and snapshots into trace events."""

from collections.abc import Iterable
from typing import Any, cast

from ....spec.paths import HANDLER
from ....spec.program import kinds_at
from ....spec.scenario import Scenario
from ....spec.trace import Chunk, Question, Returned, Snapshot
from ....spec.values import Values, visible
from ...stage import Numbering
from .gates import Gates
from .translate import from_update

_INTERRUPT = "__interrupt__"
_HANDLER_PREFIX = "__error_handler__"


class Observer:
    def __init__(self, scenario: Scenario, gates: Gates) -> None:
        self.program = scenario.program
        self.streams = scenario.streams
        self.gates = gates
        self.keys = [key.name for key in self.program.keys]
        self.nodes = {node.name for node in self.program.nodes}
        self.interrupts = Numbering()
        self.streamed_interrupts: list[Any] = []

    def invoked(self, output: Any) -> Returned:
        interrupts: Any = output.get(_INTERRUPT, ()) if hasattr(output, "get") else ()
        # `invoke` returns the last values that it streamed, so nothing if no key was written.
        return Returned("returned", self._values(output) or None, self._questions(interrupts))

    def streamed(self) -> Returned:
        questions = self._questions(self.streamed_interrupts) if "updates" in self.streams else None
        return Returned("returned", None, questions)

    def take_chunk(self, chunk: Any) -> None:
        # No data is a tuple. Before it come the namespace, if asked for, and the mode, unless it is alone.
        *labels, data = cast(tuple[Any, ...], chunk) if isinstance(chunk, tuple) else (chunk,)
        namespace = labels.pop(0) if "subgraphs" in self.streams else ()
        mode = labels[0] if labels else next(mode for mode in self.streams if mode != "subgraphs")
        log = self.gates.stage.log
        if mode == "custom":
            log(Chunk("custom", data))
        elif namespace:
            return
        elif mode == "values":
            log(Chunk("values", self._values(data)))
        elif mode == "checkpoints":
            log(Chunk("checkpoints", self._values(data["values"]), self._checkpoint(data["config"])))
        elif mode == "tasks":
            if name := self._task_name(data["name"]):
                log(Chunk("tasks", "start" if "input" in data else "end", name))
        elif _INTERRUPT in data:
            self.streamed_interrupts += data[_INTERRUPT]
        elif "__metadata__" not in data:
            # A chunk with metadata repeats a result that was recorded earlier.
            for node, update in data.items():
                name = self._task_name(node)
                # A function may have its entrypoint's name, but only its token holds a call's index.
                if name and self.program.style == "entrypoint" and not str(update).startswith(f"{node}:"):
                    log(Chunk("updates", self._values(update), name))
                elif isinstance(update, str):
                    log(Chunk("updates", update, node))
                elif name:
                    log(Chunk("updates", from_update(update), name))

    def snapshot(self, state: Any, within: tuple[str, ...]) -> Snapshot:
        if state.metadata is None:
            return Snapshot()
        return Snapshot(
            self._checkpoint(state.config),
            state.metadata["step"],
            state.metadata.get("source", ""),
            visible(kinds_at(self.program, within), state.values) if within else self._values(state.values),
            tuple(sorted(state.next)),
            self._questions(state.interrupts),
        )

    def _values(self, raw: Any) -> Values:
        if self.program.style == "entrypoint":
            return {self.keys[0]: raw} if isinstance(raw, str) else {}
        return visible(self.keys, raw or {})

    def _questions(self, interrupts: Iterable[Any]) -> tuple[Question, ...]:
        in_order = sorted(interrupts, key=lambda each: each.value)
        return tuple([Question(each.value, self.interrupts.number(each.id)) for each in in_order])

    def _checkpoint(self, config: Any) -> int:
        return self.gates.checkpoints.number(config["configurable"]["checkpoint_id"])

    def _task_name(self, name: str) -> str | None:
        """None for a function, which is no node of the graph."""
        if name.startswith(_HANDLER_PREFIX):
            return name.removeprefix(_HANDLER_PREFIX) + HANDLER
        return name if name in self.nodes else None

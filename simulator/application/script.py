"""What the caller of an application sends: its inputs, its answers and its settings."""

import json
from typing import Any

from attrs import Factory, field, frozen

from ...spec.paths import node_of


@frozen(init=False)
class Answer:
    """The reply to each interrupt that matches. Several replies are alternatives, and each is explored.

    `node` is the node that asks, or one whose subgraph does. `payload` is text that the question holds.
    """

    replies: tuple[Any, ...]
    node: str | None = None
    payload: str | None = None

    def __init__(self, reply: Any, *others: Any, node: str | None = None, payload: str | None = None) -> None:
        self.__attrs_init__((reply, *others), node, payload)  # pyright: ignore

    def matches(self, task: str, question: Any) -> bool:
        if self.node is not None and self.node not in map(node_name, task.split("|")):
            return False
        if self.payload is None:
            return True
        try:
            text = (
                question
                if isinstance(question, str)
                else json.dumps(question, ensure_ascii=False, default=str)
            )
        except (TypeError, ValueError):
            text = str(question)
        return self.payload in text


def node_name(path: str) -> str:
    return node_of(path).partition("/")[0]


@frozen
class Script:
    turns: tuple[Any, ...]
    # The first that matches applies.
    answers: tuple[Answer, ...] = ()
    config: dict[str, Any] = Factory(dict[str, Any])
    context: Any = None
    # Through `invoke` and threads, not `ainvoke`.
    sync: bool = False
    durability: str | None = None
    # Copying the state at each step costs time, so it is done only for checks that want it.
    keeps_steps: bool = False
    max_steps: int = field(default=100, kw_only=True)
    max_interrupts: int = field(default=25, kw_only=True)

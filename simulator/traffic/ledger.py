"""The effects that one run carried out, and which of them were carried out again.

Two effects are the same if they have one name and the same arguments, and either the model gave them one
tool call id, or two executions of one task made them at the same place among their equals. So a node that
deliberately sends one message twice repeats nothing, and nor does a loop that comes back to it.
"""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase
from typing import Literal

from attrs import define, field, frozen

from .site import Caller

Kind = Literal["tool", "http", "store"]


@define(eq=False)
class Effect:
    kind: Kind
    # "send_email", "POST https://mail.example/send" or "store.put memories/ann".
    name: str
    arguments: str
    call_id: str | None = None
    # Under which the receiver can tell a repeat: an idempotency key, or an item's key in the store.
    token: str | None = None
    idempotent: bool = False
    caller: Caller = Caller()
    # The tool call that it is part of, and the effects that are part of it.
    within: "Effect | None" = field(default=None, repr=False)
    parts: list["Effect"] = field(factory=list["Effect"], repr=False)
    # The earlier effect that it repeats.
    repeats: "Effect | None" = field(default=None, repr=False)

    def outer_calls(self) -> Iterator["Effect"]:
        if self.within is not None:
            yield self.within
            yield from self.within.outer_calls()


@frozen
class Repeat:
    first: Effect
    again: Effect

    @property
    def absorbed(self) -> bool:
        """Whether all that was seen of it reached its receiver under the same token as before."""
        return _is_absorbed(self.again)


_tool_call = ContextVar[Effect | None]("tool_call", default=None)


class Ledger:
    def __init__(self, caller: Callable[[], Caller] = Caller, idempotent: Iterable[str] = ()) -> None:
        self.effects: list[Effect] = []
        self._caller = caller
        self._idempotent = tuple(idempotent)
        self._made: Counter[Hashable] = Counter()
        self._latest: dict[Hashable, Effect] = {}

    @contextmanager
    def tool_call(self, effect: Effect) -> Generator[None]:
        """A call counts once its body has returned: one that an interrupt or an error stopped does not."""
        self._place(effect)
        outer = _tool_call.set(effect)
        try:
            yield
        finally:
            _tool_call.reset(outer)
        self._enter(effect, acknowledged=True)

    def add(self, effect: Effect, *, acknowledged: bool = True) -> None:
        """If its maker never heard that it was carried out, an equal effect that follows is a second try."""
        self._place(effect)
        self._enter(effect, acknowledged=acknowledged)

    def repeats(self) -> list[Repeat]:
        """Leaves out the idempotent, and the parts of a tool call that is listed itself."""
        return [
            Repeat(effect.repeats, effect)
            for effect in self.effects
            if effect.repeats is not None
            and not effect.idempotent
            and not any(outer.repeats for outer in effect.outer_calls())
            and (effect.kind == "tool" or not _is_absorbed(effect))
        ]

    def _place(self, effect: Effect) -> None:
        effect.caller, effect.within = self._caller(), _tool_call.get()
        effect.idempotent |= any(is_marked(effect.name, mark) for mark in self._idempotent)
        effect.idempotent |= effect.within is not None and effect.within.idempotent

    def _enter(self, effect: Effect, *, acknowledged: bool) -> None:
        what, caller = (effect.kind, effect.name, effect.arguments), effect.caller
        identities: list[Hashable] = [(what, caller.visit, self._made[what, caller])]
        if effect.call_id is not None:
            identities.append((what, effect.call_id))
        self._made[what, caller] += acknowledged
        for identity in identities:
            effect.repeats = self._latest.get(identity, effect.repeats)
            self._latest[identity] = effect
        if effect.within is not None:
            effect.within.parts.append(effect)
        self.effects.append(effect)


def is_marked(name: str, mark: str) -> bool:
    """A mark is a whole name or what follows its method, with `*` for any text."""
    return any(each == mark or fnmatchcase(each, mark) for each in (name, name.partition(" ")[2]))


def _is_absorbed(effect: Effect) -> bool:
    if effect.kind == "tool":
        return bool(effect.parts) and all(part.idempotent or _is_absorbed(part) for part in effect.parts)
    return effect.repeats is not None and effect.token is not None and effect.token == effect.repeats.token

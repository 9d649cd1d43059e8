"""A store for LangGraph that enters its puts in the ledger."""

from collections.abc import Iterable

from langgraph.store.base import Op, PutOp, Result
from langgraph.store.memory import InMemoryStore

from .ledger import Effect, Ledger
from .tools import canonical_value


class WatchedStore(InMemoryStore):
    """A put under the same key overwrites. One value put under a fresh key each time is a repeat."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__()
        self._ledger = ledger

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return super().batch(self._entered(ops))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await super().abatch(self._entered(ops))

    def _entered(self, ops: Iterable[Op]) -> list[Op]:
        ops = list(ops)
        for op in ops:
            if isinstance(op, PutOp) and op.value is not None:
                name = "store.put " + "/".join(op.namespace)
                self._ledger.add(Effect("store", name, canonical_value(op.value), token=op.key))
        return ops

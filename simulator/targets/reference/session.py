"""Turns requests into calls on the reference engine, and what it gives back into trace events."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from attrs import evolve, frozen

from ....engine import pregel
from ....engine.checkpoint import Writes
from ....engine.host import Crew, Process
from ....engine.phases import Context, Phases
from ....engine.records import GraphDrained, Pending
from ....spec.effects import Cancelled, Failure
from ....spec.features import FEATURES
from ....spec.profile import Profile
from ....spec.scenario import Scenario
from ....spec.trace import Question, Request, Returned, Snapshot
from ...stage import Numbering, Stage
from ...target import Session, Target
from .kernel import Kernel
from .store import Store


@frozen
class ReferenceTarget:
    name: str = "reference"
    profile: Profile = Profile()
    phases: Phases = Phases()
    # A mutant may stand its own saver or call context in for ours.
    make_store: Callable[..., Store] = Store
    make_context: Callable[..., Context] = Context
    features: frozenset[str] = frozenset(FEATURES)

    def versions(self) -> dict[str, str]:
        return {}

    def counterpart(self) -> Target | None:
        """Threads cannot be cancelled, which is all that sets a threaded engine apart."""
        siblings = "await" if self.profile.siblings == "cancel" else "cancel"
        return evolve(self, profile=evolve(self.profile, siblings=siblings))

    def open(self, scenario: Scenario, stage: Stage) -> AbstractContextManager[Session]:
        return nullcontext(_ReferenceSession(self, scenario, stage))


class _ReferenceSession:
    def __init__(self, target: ReferenceTarget, scenario: Scenario, stage: Stage) -> None:
        self.target = target
        self.scenario = scenario
        self.stage = stage
        self.graph = target.phases.compile_graph(scenario.program)
        self.store = target.make_store(stage, slow=scenario.saver == "slow")
        self.cache: dict[tuple[str, str], Writes] = {}
        self.interrupts = Numbering()
        self.kernel = Kernel(stage)
        self.root = Crew()
        self.context = self._new_context()

    def call(self, request: Request) -> None:
        self.context, self.root = self._new_context(), Crew()
        self.kernel.spawn(self.root, self._serve(request))

    def settle(self) -> None:
        self.kernel.settle()

    def next_timer(self) -> float | None:
        return self.kernel.next_timer()

    def fire_timer(self) -> None:
        self.kernel.fire_timer()

    def cancel(self) -> None:
        self.kernel.cancel(self.root, told="cancel-reason" in self.scenario.spellings)

    def drain(self) -> None:
        self.context.draining = True

    def crash(self) -> None:
        self.kernel = Kernel(self.stage)

    def state(self) -> Snapshot:
        stored = self.store.get("")
        try:
            return (
                self._snapshot(pregel.get_state(self.context, self.graph, stored)) if stored else Snapshot()
            )
        except Failure as failure:
            return Snapshot(error=failure.kind)

    def history(self, within: tuple[str, ...] = ()) -> tuple[Snapshot, ...]:
        try:
            return tuple(map(self._snapshot, pregel.get_history(self.context, self.graph, within)))
        except Failure as failure:
            return (Snapshot(error=failure.kind),)

    def evict(self) -> None:
        self.cache.clear()

    def _new_context(self) -> Context:
        target = self.target
        return target.make_context(
            self.scenario, target.phases, target.profile, self.kernel, self.store, self.cache
        )

    def _serve(self, request: Request) -> Process[None]:
        try:
            returned = yield from self._perform(request)
        except Failure as failure:
            returned = Returned("raised", error=failure.caught().kind)
        except Cancelled as signal:
            signal.caught()
            returned = Returned("cancelled")
        except GraphDrained:
            returned = Returned("drained")
        self.stage.end_call(returned)

    def _perform(self, request: Request) -> Process[Returned]:
        context, graph = self.context, self.graph
        if request.kind == "update":
            yield from pregel.update_state(
                context, graph, request.values, request.as_nodes, request.checkpoint, request.within
            )
            return Returned("returned")
        if request.kind == "fork":
            assert request.checkpoint is not None
            output = yield from pregel.fork(
                context, graph, request.checkpoint, request.values, request.within
            )
        else:
            given = request.values if request.kind == "invoke" else self._command(request)
            output = yield from pregel.invoke(context, graph, given)
        streams = self.scenario.streams
        questions = self._questions(output.questions) if not streams or "updates" in streams else None
        return Returned("returned", None if streams else output.values, questions)

    def _command(self, request: Request) -> pregel.Command:
        if request.bare:
            return pregel.Command(request.values, request.goto, {}, request.replies[0].value)
        by_id: dict[Any, Any] = {
            self.interrupts.ids[reply.question.id]: reply.value for reply in request.replies
        }
        return pregel.Command(request.values, request.goto, by_id)

    def _questions(self, pending: tuple[Pending, ...] | list[Pending]) -> tuple[Question, ...]:
        in_order = sorted(pending, key=lambda each: each.question)
        return tuple([Question(each.question, self.interrupts.number(each.id)) for each in in_order])

    def _snapshot(self, state: pregel.StateSnapshot) -> Snapshot:
        checkpoint, waiting = state.checkpoint, tuple(sorted(state.next))
        questions = self._questions(state.questions) if state.questions else ()
        return Snapshot(checkpoint.id, checkpoint.step, checkpoint.source, state.values, waiting, questions)

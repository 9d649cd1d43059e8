"""Takes one call from its request to its end, one scheduler move at a time."""

from ..spec.program import count_nodes
from ..spec.scenario import Scenario
from ..spec.schedule import HORIZON, Move
from ..spec.trace import Called, Faulted, Request, Returned
from .schedulers import Scheduler
from .stage import Stage
from .target import Session


class Driver:
    def __init__(self, scenario: Scenario, session: Session, stage: Stage, scheduler: Scheduler) -> None:
        self.session = session
        self.stage = stage
        self.scheduler = scheduler
        self.moves: list[Move] = []
        self.wakeups: list[int] = []
        self.in_default_order = True
        # A call that takes more moves than this counts as hung.
        self.move_limit = 50_000 + 100 * count_nodes(scenario.program) + 10 * scenario.recursion_limit

    def call(self, request: Request, *, recovery: bool = False) -> Returned:
        """Work that the engine leaves running when the call ends is run to its end too."""
        stage, session = self.stage, self.session
        stage.returned = None
        stage.log(Called(stage.op, request, recovery))
        session.call(request)
        settled = False
        for _ in range(self.move_limit):
            if not settled or not stage.parked:
                self.wakeups.append(len(stage.events))
                session.settle()
            delay = session.next_timer()
            # A call that only a timeout could end has hung.
            ticks = delay is not None and delay < HORIZON
            if not stage.parked and not ticks:
                break
            clock = stage.next_label("", "clock") if ticks else None
            move = self.scheduler.next_move(stage.parked, clock, may_fault=stage.returned is None)
            if self.in_default_order:
                is_oldest = move.gate == next(iter(stage.parked), move.gate)
                self.in_default_order = is_oldest and move.action == "release" and not move.together
            self._make(move)
            settled = move.together
        if stage.returned is None or stage.parked:
            self._crash(Returned("hung"))
        assert stage.returned is not None
        return stage.returned

    def _make(self, move: Move) -> None:
        stage, session = self.stage, self.session
        self.moves.append(move)
        if move.gate.kind == "clock":
            stage.take_label("", "clock")
            session.fire_timer()
            return
        if move.action == "release":
            stage.parked.pop(move.gate)(None)
            return
        stage.log(Faulted(move))
        match move.action:
            case "cancel":
                session.cancel()
            case "drain":
                session.drain()
            case "crash":
                self._crash(Returned("crashed"))
            case "stall":
                self._stall()
            case fault:
                stage.parked.pop(move.gate)(fault)

    def _stall(self) -> None:
        """Let time pass, with every gate held, until one timeout has fired."""
        self.session.settle()
        while (delay := self.session.next_timer()) is not None:
            self.session.fire_timer()
            self.session.settle()
            if delay >= HORIZON:
                return

    def _crash(self, returned: Returned) -> None:
        # Whatever the engine does while it is unwound, a dead process could not have done.
        alive = len(self.stage.events)
        self.session.crash()
        del self.stage.events[alive:]
        self.stage.parked.clear()
        self.stage.end_call(returned)

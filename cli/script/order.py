"""Which calls of a run need their order forced, and by what moves.

A call is left to run freely if it goes the same way under very different orders, which the
simulator is asked. A failure that is injected on a task's first tries needs no order either.
"""

from collections import Counter
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any, Literal, cast

from attrs import Factory, define

from ...simulator.caller import simulate
from ...simulator.schedulers.replay import ReplayScheduler
from ...simulator.stage import Stage
from ...simulator.target import Session, Target
from ...spec.scenario import Scenario
from ...spec.schedule import Label, Move
from ...spec.trace import Answered, Called, Ended, HistoryRead, Returned, Started, StateRead, Trace
from ...spec.values import canonical
from .episodes import Episode, episodes_of
from .naming import point_of

_SAVER_METHODS = {"load": "get_tuple", "checkpoint": "put", "writes": "put_writes"}
_Freedom = Literal["all at once", "newest first"]


def gate_name(label: Label) -> str:
    method = _SAVER_METHODS.get(label.kind)
    return f"saver:{method}" if method else point_of(label.task, label.kind)


@define
class Turn:
    move: Move
    # Oldest first.
    parked: tuple[Label, ...]

    @property
    def name(self) -> str:
        return gate_name(self.move.gate)

    @property
    def place(self) -> int:
        """Among the waiting gates of the same name."""
        return [label for label in self.parked if gate_name(label) == self.name].index(self.move.gate)

    @property
    def is_default(self) -> bool:
        return self.move == Move("release", next(iter(self.parked), self.move.gate))


@define
class Order:
    """By the number of the call. After its listed turns, a forced call goes on oldest first."""

    forced: dict[int, list[Turn]] = Factory(dict[int, list[Turn]])
    failures: dict[int, list[Turn]] = Factory(dict[int, list[Turn]])
    # The most gates that wait at one time in a forced call.
    widest: int = 0

    def turns(self) -> list[Turn]:
        return [turn for turns in (*self.forced.values(), *self.failures.values()) for turn in turns]


def plan_order(target: Target, trace: Trace, last_call: int, *, threads: bool) -> Order:
    watcher = _Watcher(target, trace)
    watcher.run()
    episodes = episodes_of(trace)[: last_call + 1]
    course = list(map(_course, episodes))
    order = Order()
    for episode in episodes:
        number = episode.number
        turns = watcher.turns.get(number, [])
        faults = [turn for turn in turns if turn.move.action != "release"]
        # A failure cancels the siblings that no thread has picked up yet.
        races = (
            threads
            and any(len(turn.parked) > 1 for turn in turns)
            and any(end.error for end in episode.all(Ended))
        )
        if (
            trace.scenario.saver != "slow"
            and not races
            and episode.returned.outcome != "hung"
            and all(_strikes_first_try(fault, turns) for fault in faults)
            and all(
                list(map(_course, _Watcher(target, trace, number, how).run()[: last_call + 1])) == course
                for how in ("all at once", "newest first")
            )
        ):
            order.failures[number] = faults
        else:
            # A move that is made together with the next one needs that one too.
            departures = [
                place + turn.move.together for place, turn in enumerate(turns) if not turn.is_default
            ]
            order.forced[number] = turns[: max(departures, default=-1) + 1]
            order.widest = max([order.widest, *(len(turn.parked) for turn in turns)])
    return order


def _strikes_first_try(fault: Turn, turns: list[Turn]) -> bool:
    alike = [turn.move for turn in turns if turn.name == fault.name]
    return len({move.gate.task for move in alike}) == 1 and all(
        move.action in ("fail", "abort") for move in alike[: alike.index(fault.move) + 1]
    )


def _course(episode: Episode) -> Counter[bytes]:
    """All that a script could observe of a call, but for the order of it."""
    seen: list[Any] = []
    for event in episode.events:
        match event:
            case Started():
                seen.append((event.who.task, event.part, event.read))
            case Ended():
                seen.append((event.who.task, event.part, event.outcome))
            case Answered():
                seen.append((event.question, event.answer))
            case Returned():
                seen.append(
                    (event.outcome, event.error, event.values, [q.text for q in event.questions or ()])
                )
            case StateRead(state):
                seen.append((state.values, state.next, [q.text for q in state.questions], state.error))
            case HistoryRead():
                seen.append([snapshot.values for snapshot in event.snapshots])
            case _:
                pass
    return Counter(map(canonical, seen))


class _Watcher:
    """Replays a trace, noting what was parked at each move. One call may be given another order.

    It stands in for the target too, since only the stage tells which call a move belongs to.
    """

    def __init__(self, target: Target, trace: Trace, free: int = -1, how: _Freedom = "all at once") -> None:
        self.target = target
        self.scenario = trace.scenario
        self.replay = ReplayScheduler(trace.moves)
        self.faults = {move.gate: move.action for move in trace.moves if move.action in ("fail", "abort")}
        self.free = free
        self.how = how
        self.stage = Stage()
        self.turns: dict[int, list[Turn]] = {}

    def run(self) -> list[Episode]:
        return episodes_of(simulate(cast(Target, self), self.scenario, self))

    def open(self, scenario: Scenario, stage: Stage) -> AbstractContextManager[Session]:
        self.stage = stage
        return self.target.open(scenario, stage)

    def next_move(self, parked: Collection[Label], clock: Label | None, *, may_fault: bool) -> Move:
        number = sum(isinstance(event, Called) for event in self.stage.events) - 1
        waiting = tuple(parked)
        if number == self.free and waiting:
            at_once = self.how == "all at once"
            gate = waiting[0 if at_once else -1]
            move = Move(cast(Any, self.faults.get(gate, "release")), gate, at_once and len(waiting) > 1)
        else:
            move = self.replay.next_move(parked, clock, may_fault=may_fault)
        self.turns.setdefault(number, []).append(Turn(move, waiting))
        return move

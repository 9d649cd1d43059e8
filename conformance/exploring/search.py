"""Which runs to make, and what they have covered.

The budget is dealt round between lanes, so that none starves and a shallow bug of any kind shows early.
"""

import math
from collections.abc import Iterator
from itertools import cycle, islice

from ...simulator.application.run import Run
from ...simulator.application.scene import Scheduler
from ...simulator.application.schedule import ABANDON, CANCEL, CRASH, FAIL, HOLD, KINDS, Label, Move
from ...simulator.application.schedulers import Forest, InOrder, Interleaving, Replaying, Seeded
from ...simulator.choices import Choices

SEEDED_RUNS = 60
"""How many random runs are made when everything else has been covered and no budget was named."""

_POINTS = {
    CRASH: "crash point",
    FAIL: "failure point",
    CANCEL: "cancellation point",
    ABANDON: "point to give up a turn",
    "429": "point for a 429",
    "500": "point for a 500",
    "cut": "point for a broken response",
}
_GROUPS_LISTED = 6
# Runs that go to the orders of single steps before any lane gets another: enough for four tasks.
_HEAD_START = 24


class Campaign:
    """The runs for one set of answers. Use each scheduler that it gives before asking for the next."""

    def __init__(self, plain: Run, choices: Choices, faults: frozenset[str], *, endless: bool) -> None:
        self._plain = plain
        self._choices = choices
        self._faults = faults
        self._endless = endless
        self._concurrent = bool(plain.moves)
        self._has_inner_gates = any(KINDS[label.kind].inner for label in plain.gates)
        self._orders = Forest(choices)
        self._combinations = Forest(choices, key=lambda _: "")
        self._interleavings = Forest(choices)
        self._points = self._fault_points()
        self._points_done = 0
        self._seeded_runs = 0

    def schedulers(self) -> Iterator[Scheduler]:
        orders = self._every_order()
        for scheduler in islice(orders, _HEAD_START):
            yield scheduler
            if self._orders.exhausted:
                break
        sweep = self._sweep()
        lanes = [self._delays(), sweep, orders, self._interleave(), sweep, orders]
        seeded = self._seeded()
        while lanes:
            for lane in list(lanes):
                if scheduler := next(lane, None):
                    yield scheduler
                else:
                    lanes.remove(lane)
            if scheduler := next(seeded, None):
                yield scheduler
        while (self._endless or self._seeded_runs < SEEDED_RUNS) and (scheduler := next(seeded, None)):
            yield scheduler

    def end_run(self) -> None:
        for forest in (self._orders, self._combinations, self._interleavings):
            forest.end_run()

    def _every_order(self) -> Iterator[Scheduler]:
        if self._concurrent:
            yield from (InOrder(forest) for forest in _until_exhausted(self._orders))
        if len(self._orders.trees) > 1:
            yield from (InOrder(forest) for forest in _until_exhausted(self._combinations))

    def _interleave(self) -> Iterator[Scheduler]:
        if self._concurrent and self._has_inner_gates:
            yield from (Interleaving(forest) for forest in _until_exhausted(self._interleavings))

    def _delays(self) -> Iterator[Scheduler]:
        """One strand is held back at one gate, after Emmi et al., "Delay-Bounded Scheduling" (2011)."""
        gates = [
            label
            for label in self._plain.gates
            if KINDS[label.kind].inner or label.kind in ("start", "finish")
        ]
        gates = self._choices.sample(gates, len(gates)) if self._concurrent else []
        for label in sorted(gates, key=lambda label: not KINDS[label.kind].inner):
            yield Replaying([Move(HOLD, label)])

    def _sweep(self) -> Iterator[Scheduler]:
        for moves in self._points:
            self._points_done += 1
            yield Replaying(moves)

    def _seeded(self) -> Iterator[Scheduler]:
        while self._concurrent or self._faults or self._endless:
            self._seeded_runs += 1
            yield Seeded(self._choices, len(self._plain.gates), self._faults)

    def _fault_points(self) -> list[tuple[Move, ...]]:
        gates = self._plain.gates
        points: list[tuple[Move, ...]] = [
            (Move(fault, label),)
            for label, faults in gates.items()
            for fault in faults
            if fault in self._faults
        ]
        next_finish = None
        for label in reversed(gates) if CRASH in self._faults else ():
            if label.kind == "finish":
                next_finish = label
            elif label.kind == "save" and next_finish:
                # The save completes late: in the middle of the next step, or when the rest has run.
                late = Move(HOLD, label), Move(CRASH, Label(label.task, "saved", label.nth))
                points += [late, (Move(HOLD, next_finish), *late)]
        return sorted(self._choices.sample(points, len(points)), key=_promise)

    def coverage(self) -> tuple[list[str], list[str]]:
        """What has been covered, and what has not."""
        covered: list[str] = []
        missed: list[str] = []
        self._cover_orders(covered, missed)
        for fault, noun in _POINTS.items():
            total = sum(moves[-1].action == fault for moves in self._points)
            done = sum(moves[-1].action == fault for moves in self._points[: self._points_done])
            possible = any(fault in faults for faults in self._plain.gates.values())
            if fault not in self._faults and possible:
                missed.append(f"any {noun}")
            elif done < total:
                missed.append(f"{total - done:,} of {total:,} {noun.replace('point', 'points')}")
            elif total:
                covered.append(f"every {noun} ({total:,})")
        if self._seeded_runs:
            covered.append(f"{self._seeded_runs:,} random mixtures of orders and faults")
        if self._faults:
            missed.append("several faults, or a fault in another order, except at random")
        return covered, missed

    def _cover_orders(self, covered: list[str], missed: list[str]) -> None:
        if not self._concurrent:
            covered.append("the only order, since no two tasks ever run side by side")
            return
        trees = self._orders.trees
        whole = [f"all {tree.drawn:,} orders of {group}" for group, tree in trees.items() if tree.exhausted]
        part = [
            f"all but {tree.drawn:,} orders of {group}" for group, tree in trees.items() if not tree.exhausted
        ]
        covered += _bounded(whole, "every order of")
        missed += _bounded(part, "most orders of") if trees else ["any order but the plain one"]
        if len(trees) > 1:
            joint = self._combinations.trees.get("")
            if joint and joint.exhausted:
                covered.append(f"all {joint.drawn:,} combinations of those orders")
            else:
                size = math.log10(math.prod(max(tree.drawn, 1) for tree in trees.values()))
                tried = joint.drawn if joint else 0
                missed.append(
                    f"combinations of those orders (about 10^{size:.0f}), beyond {tried:,} drawn at random"
                )
        if self._has_inner_gates:
            if self._interleavings.trees and self._interleavings.exhausted:
                covered.append("every interleaving within each step, at its sleeps, locks and queues")
            else:
                missed.append("some interleavings inside nodes")


def _promise(moves: tuple[Move, ...]) -> int:
    """Most bugs are where a task has done some of its work and has not been saved."""
    kind = moves[-1].gate.kind
    return 0 if kind == "finish" or KINDS[kind].inner else 1 if len(moves) > 1 or kind == "start" else 2


def _until_exhausted(forest: Forest) -> Iterator[Forest]:
    yield forest
    while not forest.exhausted:
        yield forest


def _bounded(lines: list[str], rest: str) -> list[str]:
    more = len(lines) - _GROUPS_LISTED
    return lines if more <= 1 else [*lines[:_GROUPS_LISTED], f"{rest} {more:,} more groups of tasks"]


def deal(campaigns: list[Campaign]) -> Iterator[tuple[Campaign, Scheduler]]:
    """Every other run goes to the first. The list may grow meanwhile."""
    streams: dict[Campaign, Iterator[Scheduler]] = {}
    ended: set[Campaign] = set()
    turn = 0
    for is_firsts in cycle((True, False)):
        live = [each for each in campaigns if each not in ended]
        if not live:
            return
        turn += not is_firsts
        campaign = live[0] if is_firsts or len(live) == 1 else live[1 + turn % (len(live) - 1)]
        if campaign not in streams:
            streams[campaign] = campaign.schedulers()
        if scheduler := next(streams[campaign], None):
            yield campaign, scheduler
        else:
            ended.add(campaign)

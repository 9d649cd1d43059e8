"""Ways to pick gates: from a list of moves, from a tree of all possibilities, or at random."""

from collections.abc import Callable, Iterable, Sequence

from ..choices import Choices
from .scene import Gate
from .schedule import HOLD, KINDS, RELEASE, SAVE_KINDS, Label, Move
from .strands import Strand


def _first_due(gates: Iterable[Gate]) -> Gate:
    return min(gates, key=lambda gate: gate.due.punctual)


class Replaying:
    """No moves make the plain run. A whole recording replays exactly, and a part of one still runs."""

    def __init__(self, moves: Sequence[Move] = ()) -> None:
        self.moves = tuple(moves)
        self._ranks = {move.gate: rank for rank, move in enumerate(moves) if move.action == RELEASE}
        self._held = {move.gate for move in moves if move.action == HOLD}
        self._faults = {move.gate: move.action for move in moves if move.is_fault}
        self.soft_kinds = frozenset(label.kind for label in (*self._held, *self._faults))
        self.is_calm = not self._faults and self.soft_kinds.isdisjoint(SAVE_KINDS)

    def stops_at(self, label: Label, faults: tuple[str, ...]) -> bool:
        return label in self._held or label in self._faults

    def pick(self, gates: list[Gate]) -> tuple[Gate, str | None]:
        if listed := [gate for gate in gates if gate.label in self._ranks]:
            gate = min(listed, key=lambda gate: self._ranks[gate.label])
        else:
            free = [gate for gate in gates if gate.label not in self._held]
            # A soft gate that is not held would not have stopped but for its fault.
            gate = next((gate for gate in free if KINDS[gate.label.kind].soft), None) or _first_due(
                free or gates
            )
        return gate, self._faults.get(gate.label)


class _Branch:
    __slots__ = ("done", "options")

    def __init__(self) -> None:
        self.done = False
        self.options: dict[str, _Branch] = {}


class Tree:
    """Draws sequences of decisions at random, and never the same one twice until it has drawn them all."""

    def __init__(self) -> None:
        self.drawn = 0
        self._root = _Branch()
        self._trail = [self._root]

    @property
    def exhausted(self) -> bool:
        return self._root.done

    def decide(self, options: list[str], choices: Choices) -> str:
        known = self._trail[-1].options
        for option in options:
            if option not in known:
                known[option] = _Branch()
        taken = choices.pick([option for option in options if not known[option].done] or options)
        self._trail.append(known[taken])
        return taken

    def end_run(self) -> None:
        trail, self._trail = self._trail, [self._root]
        if len(trail) == 1:
            return
        self.drawn += not trail[-1].done
        trail.pop().done = True
        for branch in reversed(trail):
            branch.done = all(each.done for each in branch.options.values())


class Forest:
    """A tree for each part of the run that `key` tells apart. One run draws from all of them side by side."""

    def __init__(self, choices: Choices, key: Callable[[str], str] = lambda group: group) -> None:
        self.trees: dict[str, Tree] = {}
        self._choices = choices
        self._key = key

    @property
    def exhausted(self) -> bool:
        return all(tree.exhausted for tree in self.trees.values())

    def decide(self, group: str, options: list[str]) -> str:
        if len(options) == 1:
            return options[0]
        key = self._key(group)
        if key not in self.trees:
            self.trees[key] = Tree()
        return self.trees[key].decide(options, self._choices)

    def end_run(self) -> None:
        for tree in self.trees.values():
            tree.end_run()


class InOrder:
    """Of strands that run side by side, takes one as far as it can go before it turns to another."""

    soft_kinds = frozenset[str]()
    is_calm = True

    def __init__(self, forest: Forest) -> None:
        self._forest = forest
        self._following: dict[Strand | None, Strand] = {}

    def stops_at(self, label: Label, faults: tuple[str, ...]) -> bool:
        return False

    def pick(self, gates: list[Gate]) -> tuple[Gate, str | None]:
        parent, depth = None, 0
        while len(gates) > 1:
            # A strand's own gates stand beside the strands below it.
            by_strand: dict[Strand, list[Gate]] = {}
            for gate in gates:
                chain = gate.strand.chain
                by_strand.setdefault(chain[depth] if depth < len(chain) else gate.strand, []).append(gate)
            chosen = self._following.get(parent)
            if chosen not in by_strand:
                by_path = {strand.path: strand for strand in by_strand}
                group = max((len(strand.chain), strand.group) for strand in by_strand)[1]
                chosen = self._following[parent] = by_path[self._forest.decide(group, sorted(by_path))]
            gates = by_strand[chosen]
            if len(chosen.chain) <= depth:
                break
            parent, depth = chosen, depth + 1
        return gates[0], None


class Interleaving:
    """May switch strands at every gate inside the application's code."""

    is_calm = True

    def __init__(self, forest: Forest) -> None:
        self.soft_kinds = frozenset(kind for kind, about in KINDS.items() if about.inner)
        self._forest = forest

    def stops_at(self, label: Label, faults: tuple[str, ...]) -> bool:
        return KINDS[label.kind].inner

    def pick(self, gates: list[Gate]) -> tuple[Gate, str | None]:
        by_name = {f"{gate.label.task} {gate.label.kind}": gate for gate in gates}
        step = next((gate.strand.chain[0].group for gate in gates if gate.strand.chain), "")
        return by_name[self._forest.decide(step, sorted(by_name))], None


class Seeded:
    """Random priorities with a few changes, after Burckhardt et al., "A Randomized Scheduler with
    Probabilistic Guarantees of Finding Bugs" (2010), or else uniform choice; and up to three faults."""

    def __init__(self, choices: Choices, gates: int, faults: frozenset[str]) -> None:
        self._choices = choices
        self._kinds = faults
        self._budget = choices.pick((0, 1, 1, 2, 2, 3)) if faults else 0
        self._fault_rate = 1.5 * self._budget / max(gates, 1)
        self._change_rate = choices.pick((1.0, 3 / max(gates, 1), 10 / max(gates, 1)))
        self._late_saves = choices.pick((0, 0, 0.3)) if faults else 0
        self.is_calm = not self._budget and not self._late_saves
        self.soft_kinds = frozenset(KINDS) - (SAVE_KINDS if self.is_calm else frozenset[str]())
        self._priorities: dict[tuple[str, bool], float] = {}
        self._planned: dict[Label, str | None] = {}

    def stops_at(self, label: Label, faults: tuple[str, ...]) -> bool:
        fault = self._planned[label] = self._draw_fault(faults)
        if KINDS[label.kind].inner or label.kind == "finish":
            return fault is not None or self._choices.chance(0.7)
        return fault is not None or (
            label.kind in ("save", "write") and self._choices.chance(self._late_saves)
        )

    def pick(self, gates: list[Gate]) -> tuple[Gate, str | None]:
        if self._change_rate >= 1:
            gate = self._choices.pick(gates)
        else:
            gate = max(gates, key=self._priority)
            if self._choices.chance(self._change_rate):
                self._priorities[_owner(gate)] = -self._choices.draw()
        return gate, self._planned[gate.label] if gate.label in self._planned else self._draw_fault(
            gate.faults
        )

    def _priority(self, gate: Gate) -> float:
        if (owner := _owner(gate)) not in self._priorities:
            self._priorities[owner] = self._choices.draw()
        return self._priorities[owner]

    def _draw_fault(self, possible: tuple[str, ...]) -> str | None:
        if not self._budget or not self._choices.chance(self._fault_rate):
            return None
        fitting = [fault for fault in possible if fault in self._kinds]
        self._budget -= bool(fitting)
        return self._choices.pick(fitting) if fitting else None


def _owner(gate: Gate) -> tuple[str, bool]:
    """A task's saves go on in the background, at a pace of their own."""
    return gate.label.task, gate.label.kind in ("save", "write")

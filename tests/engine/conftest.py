import re

import pytest
from attrs import define, field

from pregelsim.simulator.caller import simulate
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.profile import Profile
from pregelsim.spec.program import Key, Node, Program, Write
from pregelsim.spec.scenario import Invoke, Scenario
from pregelsim.spec.schedule import Label, Move
from pregelsim.spec.trace import Answered, Called, Chunk, Ended, Returned, Snapshot, Started, StateRead
from pregelsim.spec.validation import validate_scenario


def plain(value):
    """With each token cut down to the name of the task that wrote it."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return re.sub(r"\.[0-9a-f]{6}$", "", value) if isinstance(value, str) else value


@define
class Call:
    """What could be seen of one call on the engine."""

    events: list = field(factory=list)

    def only(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def ran(self):
        return [event.who.task for event in self.only(Started) if event.part != "router"]

    @property
    def steps(self):
        by_step = {}
        for event in self.only(Started):
            if event.part != "router":
                by_step.setdefault(event.who.checkpoint, []).append(event.who.task)
        return list(by_step.values())

    @property
    def stopped(self):
        return [event.who.task for event in self.only(Ended) if event.outcome == "stopped"]

    @property
    def answers(self):
        return [(event.question, event.answer) for event in self.only(Answered)]

    @property
    def ending(self):
        """The kind of error that it raised, or else its outcome."""
        (returned,) = self.only(Returned)
        return returned.error or returned.outcome

    @property
    def state(self) -> Snapshot:
        return self.only(StateRead)[0].snapshot

    @property
    def values(self):
        return plain(self.state.values)

    @property
    def questions(self):
        return [question.text for question in self.state.questions]

    def read_by(self, task):
        return [plain(event.read) for event in self.only(Started) if event.who.task == task]

    def stream(self, mode):
        chunks = [chunk for chunk in self.only(Chunk) if chunk.mode == mode]
        named = mode in ("updates", "tasks")
        return [(chunk.name, plain(chunk.data)) if named else plain(chunk.data) for chunk in chunks]


def _move(text):
    action, task, kind, nth = (*text.split(), "0")[:4]
    op, _, task = task.rpartition("/")
    return Move(action, Label(int(op or 0), task.strip("-"), kind, int(nth)))


@pytest.fixture
def play():
    """Invokes a program on the reference engine, does the ops that follow, and gives the calls.

    A move is "ACTION [OP/]TASK GATE [NTH]", with "-" for no task. Other gates open oldest first.
    """

    def play(program, *ops, first=(), moves=(), profile=None, **options):
        scenario = Scenario(program, (Invoke(first), *ops), recovers=False, finishes=False, **options)
        validate_scenario(scenario)
        scheduler = ReplayScheduler(map(_move, moves))
        trace = simulate(ReferenceTarget(profile=profile or Profile()), scenario, scheduler)
        assert scheduler.count_unmatched() == 0, "a move names a gate that the run never reached"
        calls = []
        for event in trace.events:
            if isinstance(event, Called):
                calls.append(Call())
            calls[-1].events.append(event)
        return calls

    return play


@pytest.fixture
def node():
    """Makes a node that appends its token to `log`."""
    return lambda name, *does, **options: Node(name, does, **{"writes": (Write("log"),)} | options)


@pytest.fixture
def graph():
    """Makes a program with the list `log`, which starts at the nodes that `entry` spells."""
    return lambda entry, *nodes, keys=(), **options: Program(
        (Key("log", "append"), *keys), nodes, tuple(entry), **options
    )

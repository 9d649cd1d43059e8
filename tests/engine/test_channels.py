import pytest

from pregelsim.engine.channels import (
    EMPTY,
    UNCHANGED,
    AnyValue,
    BinaryOperatorAggregate,
    EphemeralValue,
    InvalidUpdateError,
    LastValue,
    LastValueAfterFinish,
    NamedBarrierValue,
    NamedBarrierValueAfterFinish,
    Topic,
    UntrackedValue,
)
from pregelsim.spec.values import Overwrite

CONCATENATE = BinaryOperatorAggregate(lambda held, write: held + write)
BOTH = frozenset("ab")


@pytest.mark.parametrize(
    ("channel", "held", "writes", "expected"),
    [
        (LastValue(), EMPTY, [1], 1),
        (LastValue(), 1, [2], 2),
        (LastValue(), 1, [1], 1),
        (LastValue(), 1, [], UNCHANGED),
        (UntrackedValue(), 1, [2], 2),
        (UntrackedValue(), 1, [], UNCHANGED),
        (AnyValue(), 1, [2, 3], 3),
        (AnyValue(), 1, [], EMPTY),
        (AnyValue(), EMPTY, [], UNCHANGED),
        (EphemeralValue(), 1, [2], 2),
        (EphemeralValue(), 1, [], EMPTY),
        (EphemeralValue(guard=False), EMPTY, [1, 2], 2),
        (CONCATENATE, EMPTY, ["a", "b"], "ab"),
        (CONCATENATE, "a", ["c", "b"], "acb"),
        (CONCATENATE, "a", [], UNCHANGED),
        (CONCATENATE, "a", ["b", Overwrite("new"), "c"], "new"),
        (CONCATENATE, EMPTY, [Overwrite("new")], "new"),
        (Topic(), EMPTY, [[1, 2], [3]], [1, 2, 3]),
        (Topic(), [1], [[2]], [2]),
        (Topic(), [1], [], EMPTY),
        (Topic(), EMPTY, [], UNCHANGED),
        (Topic(accumulate=True), [1], [[2], [3]], [1, 2, 3]),
        (Topic(accumulate=True), [1], [], UNCHANGED),
        (NamedBarrierValue(BOTH), EMPTY, ["a"], {"a"}),
        (NamedBarrierValue(BOTH), frozenset("a"), ["b"], {"a", "b"}),
        (NamedBarrierValue(BOTH), frozenset("a"), ["a"], UNCHANGED),
        (NamedBarrierValue(BOTH), frozenset("a"), [], UNCHANGED),
        (LastValueAfterFinish(), EMPTY, [], UNCHANGED),
        (NamedBarrierValueAfterFinish(BOTH), EMPTY, [], UNCHANGED),
    ],
)
def test_update(channel, held, writes, expected):
    assert channel.update(held, writes) == expected


@pytest.mark.parametrize(
    ("channel", "writes"),
    [
        (LastValue(), [1, 2]),
        (LastValue(), [1, 1]),
        (UntrackedValue(), [1, 2]),
        (EphemeralValue(), [1, 2]),
        (CONCATENATE, [Overwrite("a"), Overwrite("a")]),
        (NamedBarrierValue(BOTH), ["stranger"]),
        (NamedBarrierValueAfterFinish(BOTH), ["stranger"]),
    ],
)
def test_writes_that_cannot_be_merged_are_rejected(channel, writes):
    with pytest.raises(InvalidUpdateError):
        channel.update(EMPTY, writes)


@pytest.mark.parametrize(
    "channel",
    [
        LastValue(),
        UntrackedValue(),
        AnyValue(),
        EphemeralValue(),
        CONCATENATE,
        Topic(),
        Topic(accumulate=True),
    ],
)
def test_consume_and_finish_leave_a_plain_channel_readable(channel):
    assert channel.consume(["x"]) is UNCHANGED
    assert channel.finish(["x"]) is UNCHANGED
    assert channel.is_available(["x"])
    assert channel.get(["x"]) == ["x"]


def test_update_does_not_change_what_was_held():
    held = [1]
    Topic(accumulate=True).update(held, [[2]])
    assert held == [1]


def test_barrier_is_available_when_full_and_resets_when_consumed():
    barrier = NamedBarrierValue(BOTH)
    assert not barrier.is_available(frozenset("a"))
    assert barrier.consume(frozenset("a")) is UNCHANGED
    assert barrier.is_available(BOTH)
    assert barrier.finish(BOTH) is UNCHANGED
    assert barrier.consume(BOTH) is EMPTY


def test_finish_exposes_a_deferred_value_and_consume_then_clears_it():
    channel = LastValueAfterFinish()
    waiting = channel.update(EMPTY, [1, 2])
    assert not channel.is_available(waiting)
    assert channel.consume(waiting) is UNCHANGED
    finished = channel.finish(waiting)
    assert channel.is_available(finished)
    assert channel.get(finished) == 2
    assert channel.finish(finished) is UNCHANGED
    assert channel.consume(finished) is EMPTY


def test_a_write_hides_a_finished_value_again():
    channel = LastValueAfterFinish()
    finished = channel.finish(channel.update(EMPTY, [1]))
    assert not channel.is_available(channel.update(finished, [2]))


def test_deferred_barrier_needs_every_name_and_then_finish():
    barrier = NamedBarrierValueAfterFinish(BOTH)
    half = barrier.update(EMPTY, ["a"])
    assert barrier.finish(half) is UNCHANGED
    full = barrier.update(half, ["b"])
    assert not barrier.is_available(full)
    assert barrier.consume(full) is UNCHANGED
    finished = barrier.finish(full)
    assert barrier.is_available(finished)
    assert barrier.consume(finished) is EMPTY

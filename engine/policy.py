"""The runner's and the loop's small decisions."""

from collections.abc import Sequence

from ..spec.effects import Failure, ParentCommand, Signal
from ..spec.program import Node, Retry
from ..spec.trace import RETRYABLE_ERRORS
from .records import GraphInterrupt


def should_retry(retries: tuple[Retry, ...], failure: Failure, attempts: int) -> bool:
    """The first policy that matches decides, and the first try counts as an attempt."""
    for retry in retries:
        if failure.kind in RETRYABLE_ERRORS and retry.on in ("any", failure.kind):
            return attempts < retry.attempts
    return False


def goes_to_handler(node: Node, signal: Signal, *, in_handler: bool) -> bool:
    return isinstance(signal, Failure) and node.handler is not None and not in_handler


def stops_siblings(signal: Signal) -> bool:
    """An interrupt is no failure: the rest of the step goes on, so a resume has less to do."""
    return isinstance(signal, Failure)


def step_outcome(signals: Sequence[Signal]) -> Signal | None:
    """How a step ends, given the unhandled signals of its tasks in finish order."""
    for rank in (Failure, ParentCommand):
        for signal in signals:
            if isinstance(signal, rank):
                return signal
    interrupts = [signal for signal in signals if isinstance(signal, GraphInterrupt)]
    if interrupts:
        return GraphInterrupt(sorted(pending for signal in interrupts for pending in signal.questions))
    return signals[0] if signals else None


def last_step(first_step: int, recursion_limit: int) -> int:
    """The limit is checked before planning, so a run has to end with one step to spare."""
    return first_step + recursion_limit + 1

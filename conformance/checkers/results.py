"""What a task is given back by the functions that it calls."""

from collections.abc import Iterator

from ..merging import States
from ..record import Record
from ..violation import Violation


def check(record: Record, states: States) -> Iterator[Violation]:
    for at, caller, function, given in record.results:
        ends = [each.end for each in function.attempts if each.at < at]
        returned = [end.result.token for end in ends if end and end.result]
        # The result of a cache hit, or of a run before a fork, is in no attempt of this task.
        unseen = function.step.partial or any(work.cached for work in function.definitions())
        if given not in returned and not unseen:
            message = f"{caller} did not get what {function.path} returned."
            expected = returned[-1] if returned else "no result"
            yield Violation("call-gives-result", "wrong result", at, message, expected, given, caller)

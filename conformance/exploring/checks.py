"""The user's own checks, and what they are shown of a run."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from attrs import frozen

from ...simulator.application import frames
from ...simulator.application.run import Run
from ...spec.errors import BadInput
from .problems import Problem


@frozen
class Outcome:
    """How one run ended. `outcome["key"]` is short for `outcome.state["key"]`."""

    state: Any
    # What the factory returned beside the graph.
    outside: Any
    # The node or task behind each execution, in the order they began. Reruns are included.
    ran: tuple[str, ...]
    # Each fault that struck, such as "crash".
    faults: tuple[str, ...]
    answers: tuple[Any, ...]
    # The questions that the run stopped at.
    waiting: tuple[Any, ...]

    def count(self, node: str) -> int:
        return self.ran.count(node)

    def __getitem__(self, key: str) -> Any:
        return self.state[key]


Check = Callable[[Any], object]


def as_checks(given: Sequence[Any], option: str) -> tuple[Check, ...]:
    checks = tuple(given)
    if not all(callable(each) and not inspect.iscoroutinefunction(each) for each in checks):
        raise BadInput(f"{option} takes a plain function of one argument, or a list of them")
    return checks


def failed_checks(run: Run, on_outcome: Sequence[Check], on_step: Sequence[Check]) -> Iterator[Problem]:
    for number, check in enumerate(on_step):
        problems = (
            _apply(check, state, f"step check {number}", f"on state {at} of the run")
            for at, state in enumerate(run.steps)
        )
        if problem := next(filter(None, problems), None):
            yield problem
    if not on_outcome or not run.comparable:
        return
    outcome = Outcome(
        run.state,
        run.outside,
        tuple(attempt.node for attempt in run.attempts),
        tuple(move.action for move in run.faults),
        tuple(event.detail for event in run.events if event.what == "answer"),
        tuple(question for _, question in run.waiting),
    )
    for number, check in enumerate(on_outcome):
        if problem := _apply(check, outcome, f"check {number}", "at the end of the run"):
            yield problem


def _apply(check: Check, argument: object, subject: str, when: str) -> Problem | None:
    """A check fails by raising, or by returning something false other than None."""
    traceback = ""
    try:
        verdict = check(argument)
        if verdict is None or verdict:
            return None
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # `pytest.fail` raises no Exception.
        traceback = frames.users_traceback(error)
    name = getattr(check, "__name__", type(check).__name__)
    return Problem(
        "graph-check", frozenset({subject}), f"The check {name} fails {when}.", traceback=traceback
    )

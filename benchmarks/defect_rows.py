"""Fourteen defects of LangGraph 1.2.9 that are known from elsewhere, and how each shows in a finding.

The search never sees this table. It only tells which findings are those defects.
"""

from collections.abc import Set
from typing import NamedTuple

from pregelsim.conformance.causes import TRAITS, Cause

RELEASE = "1.2.9"


class Row(NamedTuple):
    number: int
    title: str
    fixed_in: str | None
    # The clauses, each with the start of its symptom.
    signs: dict[str, str]
    needs: set[str]
    # Each is one more way to bring it to light.
    may_need: Set[str] = frozenset()
    engine: str = "langgraph"

    def matches(self, cause: Cause) -> bool:
        symptom = self.signs.get(cause.clause)
        return symptom is not None and cause.symptom.startswith(symptom) and self.needs <= cause.features

    def is_shown_by(self, shrunk: Cause) -> bool:
        """A shrunk case that needs more than the row does is some other defect."""
        return self.matches(shrunk) and shrunk.features <= self.needs.union(
            self.may_need, _INCIDENTAL, TRAITS
        )


_INCIDENTAL = {"ask", "fail", "cancel", "router", "goto", "bare-answer", "partial-answer", "slow-saver"}
_LOST_JOIN = dict.fromkeys(("join-fires-once", "one-run-per-trigger", "recovery"), "") | {
    "stored-matches-live": "history's next"
}
_LOST_VALUE = dict.fromkeys(("recovery", "writes-visible-next-step", "step-isolation"), "")
_SKIPPED = dict.fromkeys(("unfinished-reruns", "recovery", "agrees-with-reference"), "")

ROWS = (
    Row(1, "a failed router's route is lost", None, {"unfinished-reruns": "failed in its router"}, set()),
    Row(2, "a stopped router's route is lost", None, {"unfinished-reruns": "stopped in its router"}, set()),
    Row(3, "a bare answer is used twice", None, {"answer-reaches-its-question": "wrong"}, {"bare-answer"}),
    Row(
        4,
        "a late save loses a join",
        None,
        _LOST_JOIN,
        {"join", "slow-saver"},
        {"crash", "reject", "history", "time-travel"},
    ),
    Row(5, "a handled error is raised", "1.2.18", {"handler-absorbs-error": "raised"}, {"handler"}),
    Row(6, "a silent task runs again", "1.2.13", {"finished-not-rerun": "ran again, having"}, {"ask"}),
    Row(7, "a waiting task is not listed", "1.2.13", {"state-shows-waiting-tasks": "waiting"}, {"ask"}),
    Row(8, "a checkpoint id reruns a task", "1.2.16", {"finished-not-rerun": ""}, {"checkpoint-id"}),
    Row(9, "an update is applied twice", "1.2.16", {"caller-update-once": ""}, {"ask", "command-update"}),
    Row(10, "a retry forgets its answer", "1.2.20", {"answer-kept": "asked again on a retry"}, {"retry"}),
    Row(11, "a failure is cached", "1.2.15", _SKIPPED, {"cache", "fail"}, engine="langgraph-sync"),
    Row(12, "a failed save loses a key", "1.2.15", _LOST_VALUE, {"reject"}),
    Row(
        13,
        "a drain uses up a breakpoint",
        "1.2.15",
        {"breakpoint-pauses-once": "passed after it drained"},
        {"drain", "interrupt-before"},
    ),
    Row(
        14,
        "a custom stream hangs one worker",
        "1.3.1",
        {"termination": ""},
        {"max-concurrency", "stream-custom"},
        engine="langgraph-sync",
    ),
)

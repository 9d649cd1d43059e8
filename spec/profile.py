"""Where engines may differ. A target declares its profile, and the reference then follows it."""

from typing import Literal

from attrs import evolve, frozen

_DEPARTURES = {
    "router-sees-ephemeral": "router_forgets_ephemeral",
    "deferred-waits-for-sends": "defers_beside_sends",
    "finished-handler-not-rerun": "reruns_finished_handlers",
    "breakpoint-survives-crash": "restart_passes_breakpoint",
}


@frozen
class Profile:
    # Allowed variants.
    # What a failure does to the tasks that are already running beside it.
    siblings: Literal["cancel", "await"] = "cancel"
    # When a handler takes over from a failed router, the node's update and edges still apply.
    keeps_partial_writes: bool = False
    # A retry starts the node's calls and subgraph afresh instead of continuing them.
    retry_restarts_children: bool = False
    # A call with no input that names the latest checkpoint resumes its step instead of forking from it.
    resumes_at_latest: bool = False

    # Departures from SHOULD clauses that change values. They are still reported.
    router_forgets_ephemeral: bool = False
    defers_beside_sends: bool = False
    reruns_finished_handlers: bool = False
    restart_passes_breakpoint: bool = False

    def departures(self) -> frozenset[str]:
        """The ids of the SHOULD clauses that this engine is known to depart from."""
        return frozenset(clause for clause, name in _DEPARTURES.items() if getattr(self, name))

    def keeping(self, clause: str) -> "Profile":
        """This profile, but for any departure from that clause."""
        return evolve(self, **{_DEPARTURES[clause]: False}) if clause in _DEPARTURES else self

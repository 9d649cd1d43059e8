"""Tiers group the clauses, so that an engine can claim a part of the specification."""

from collections.abc import Iterable

from attrs import frozen

from ...spec.clauses import CLAUSES
from ...spec.errors import BadInput


@frozen
class Tier:
    name: str
    summary: str
    clauses: tuple[str, ...]


_CORE = Tier(
    "core",
    "The barrier between steps, isolation within one, order independence and termination.",
    (
        "step-isolation",
        "writes-visible-next-step",
        "writes-apply-once",
        "router-sees-own-writes",
        "one-run-per-trigger",
        "termination",
        "no-spurious-error",
        "order-independence",
        "same-with-idle-sibling",
        "deterministic-replay",
    ),
)
_DURABLE = Tier(
    "durable",
    "A failure stops the run and is reported, and the run recovers from its checkpoints.",
    ("failure-stops-step", "failure-surfaces", "unfinished-reruns", "recovery", "stored-matches-live"),
)
_PENDING_WRITES = Tier(
    "pending-writes",
    "Each task's result is saved as it ends, so that a resume does not run it again.",
    ("finished-not-rerun", "finished-handler-not-rerun"),
)
_EXACT = Tier(
    "exact",
    "LangGraph's own choices: its sort order, its refusal of conflicts and its arithmetic of limits.",
    ("merge-order", "conflict-rejected", "recursion-limit", "agrees-with-reference"),
)
_OPTIONAL = Tier(
    "optional",
    "Features that an engine declares one by one.",
    tuple(
        clause
        for clause in CLAUSES
        if not any(clause in tier.clauses for tier in (_CORE, _DURABLE, _PENDING_WRITES, _EXACT))
    ),
)

TIERS: dict[str, Tier] = {tier.name: tier for tier in (_CORE, _DURABLE, _PENDING_WRITES, _OPTIONAL, _EXACT)}
TIER_OF: dict[str, str] = {clause: tier.name for tier in TIERS.values() for clause in tier.clauses}
# The clauses that an engine need not support in order to reach their tier.
IF_DECLARED = frozenset({"router-sees-own-writes", *_OPTIONAL.clauses})


def find_tiers(names: Iterable[str]) -> tuple[str, ...]:
    wanted = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(wanted - TIERS.keys()):
        raise BadInput(f"there is no tier {unknown[0]!r}; the tiers are {', '.join(TIERS)}")
    return tuple(name for name in TIERS if name in wanted)

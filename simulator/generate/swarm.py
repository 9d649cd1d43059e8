"""Each seed switches whole features off, so that a common bug cannot hide a rare one for long.

Groce, Zhang, Eide, Chen and Regehr, "Swarm Testing", ISSTA 2012.
"""

from ...spec.features import FEATURES
from ..choices import Choices

# Steer the generator, but need nothing of an engine.
STYLES = ("odd-names", "conflicts", "tight-limit", "no-saver", "no-recovery")

# A feature that is on brings in one of these, without which it would change little.
_BUILDS_ON: dict[str, tuple[str, ...]] = {
    "sourceless": ("within-subgraph",),
    "within-subgraph": ("update-state", "time-travel", "time-travel"),
    "events": ("stream-updates", "stream-values", "stream-custom"),
    **dict.fromkeys(("bare-mode", "mode-tuple"), ("stream-updates", "stream-values", "stream-tasks")),
    "stream-custom": ("emit",),
    "inner-thread-memory": ("thread-memory",),
    "no-memory": ("drain",),
    "migration": ("new-input", "ask", "time-travel", "update-state"),
    "send": ("router", "goto"),
    "loop": ("router", "goto"),
    "retry": ("fail", "fail", "planned-failure"),
    "crash": ("slow-saver", "slow-saver", "saver"),
    **dict.fromkeys(("step-timeout", "node-timeout"), ("stall",)),
}
# What the generator uses along with a feature, so that an engine has to support both.
_USES = {
    "inner-thread-memory": "thread-memory",
    "to-parent": "goto",
    "reject": "slow-saver",
    "lose_ack": "slow-saver",
    "handler": "planned-failure",
}

# The variants of a feature, each with its chance once that feature is on.
_VARIANTS: dict[str, dict[str, float]] = {
    "ask": {
        **dict.fromkeys(("bare-answer", "partial-answer", "checkpoint-id", "repeated-answer"), 0.35),
        "falsy-answer": 0.25,
    },
    "subgraph": {
        **dict.fromkeys(("thread-memory", "no-memory", "to-parent", "within-subgraph"), 0.3),
        **dict.fromkeys(("shared-subgraph", "subgraph-twice", "partial-config"), 0.12),
        **dict.fromkeys(("inner-thread-memory", "sourceless"), 0.08),
    },
    "update-state": {"close-step": 0.25, "bulk-update": 0.2, "seeded-thread": 0.15, "input-update": 0.2},
    "overwrite": {"json-overwrite": 0.1, "not-required": 0.1},
    "call": {"keyword-arguments": 0.08},
    "cancel": {"cancel-reason": 0.15},
    "stream-custom": {"stream-subgraphs": 0.4},
    "send": {"send-state": 0.3},
    "cache": {"evict": 0.4},
    "retry": {"retry-list": 1},
}
# How often any other feature is on, relative to the rest. Those that rule others out are rare, and so are
# those that make a run much longer and those that others bring in.
_WEIGHTS = {
    **dict.fromkeys(("saver", "stall", *(name for variants in _VARIANTS.values() for name in variants)), 0),
    **dict.fromkeys(("no-saver", "entrypoint", "null-checkpoint-id", "migration", "preemption"), 0.08),
    **dict.fromkeys(("bare-mode", "mode-tuple", "bound-config"), 0.05),
    **dict.fromkeys(("pregel", "events", "step-timeout", "node-timeout", "sleep"), 0.15),
    **dict.fromkeys(("emit", "cache", "loop", "slow-saver", "lose_ack"), 0.3),
    **dict.fromkeys(("no-recovery", "command-goto", "abort", "durability-sync", "update-state"), 0.4),
    **dict.fromkeys(("tight-limit", "conflicts", "reject", "sync-node"), 0.45),
    **dict.fromkeys(("untracked", "interrupt-after", "max-concurrency", "history", "join"), 0.7),
    **dict.fromkeys(("stream-values", "stream-updates", "stream-custom", "stream-tasks"), 0.7),
    **dict.fromkeys(("stream-checkpoints", "send", "durability-exit", "new-input", "crash"), 0.7),
    **dict.fromkeys(("handler", "retry", "defer", "overwrite", "drain"), 1.2),
    **dict.fromkeys(("after_finish", "barrier"), 2),
}
# The chances of these do not grow with the others': most real graphs have them, or they cost the most.
_FIXED = {"ask": 0.55, "router": 0.4, "fail": 0.35, "cancel": 0.25, "subgraph": 0.17, "call": 0.15}
_DENSITIES = (0.15, 0.25, 0.35, 0.5)
_CHANCES = [
    [
        (feature, chance)
        for feature in (*FEATURES, *STYLES)
        if (chance := _FIXED.get(feature) or density * _WEIGHTS.get(feature, 1))
    ]
    for density in _DENSITIES
]


def choose_features(choices: Choices, supported: frozenset[str]) -> frozenset[str]:
    draw = choices.draw
    on = {feature for feature, chance in choices.pick(_CHANCES) if 1 - draw() <= chance}
    for feature, variants in _VARIANTS.items():
        if feature in on and feature in supported:
            on.update([variant for variant, chance in variants.items() if 1 - draw() <= chance])
    on &= supported.union(STYLES)
    for feature, bases in _BUILDS_ON.items():
        if feature in on and on.isdisjoint(bases):
            on.add(choices.pick(bases))
    return usable(on, supported)


def usable(on: set[str], supported: frozenset[str]) -> frozenset[str]:
    on = {
        feature for feature in on if feature in STYLES or {feature, _USES.get(feature, feature)} <= supported
    }
    if "saver" not in supported:
        on.add("no-saver")
    if "no-saver" in on:
        on -= {"ask", "interrupt-before", "interrupt-after", "thread-memory", "inner-thread-memory"}
    return frozenset(on)

"""Each seed switches whole features off, so that a common bug cannot hide a rare one for long.

Groce, Zhang, Eide, Chen and Regehr, "Swarm Testing", ISSTA 2012.
"""

from ...spec.features import FEATURES
from ..choices import Choices

# Steer the generator, but need nothing of an engine.
STYLES = ("odd-names", "conflicts", "tight-limit", "no-saver", "no-recovery")

# A feature that is on brings in one of these, without which it would change nothing.
_BUILDS_ON: dict[str, tuple[str, ...]] = {
    "within-subgraph": ("update-state", "time-travel"),
    **dict.fromkeys(("bulk-update", "seeded-thread"), ("update-state",)),
    "events": ("stream-updates", "stream-values", "stream-custom"),
    **dict.fromkeys(("subgraph-twice", "partial-config"), ("subgraph",)),
    **dict.fromkeys(
        ("bare-answer", "partial-answer", "repeated-answer", "falsy-answer", "checkpoint-id"), ("ask",)
    ),
    **dict.fromkeys(("shared-subgraph", "thread-memory", "no-memory", "to-parent"), ("subgraph",)),
    "stream-subgraphs": ("stream-custom",),
    "stream-custom": ("emit",),
    "send-state": ("send",),
    "send": ("router", "goto"),
    "loop": ("router", "goto"),
    "close-step": ("update-state",),
    "evict": ("cache",),
    "retry": ("fail", "fail", "planned-failure"),
    "crash": ("slow-saver", "slow-saver", "saver"),
    "stall": ("step-timeout", "node-timeout"),
}
# What the generator uses along with a feature, so that an engine has to support both.
_USES = {"to-parent": "goto", "reject": "slow-saver", "lose_ack": "slow-saver", "handler": "planned-failure"}

# How often a feature is on, relative to the others. Those that rule others out are rare, and so are
# those that make a run much longer and those that others bring in.
_WEIGHTS = {
    **dict.fromkeys(("saver", "retry-list"), 0),
    **dict.fromkeys(("no-saver", "entrypoint", "no-memory", "stall"), 0.1),
    **dict.fromkeys(("pregel", "shared-subgraph", "thread-memory", "to-parent", "subgraph"), 0.15),
    **dict.fromkeys(("within-subgraph", "events"), 0.12),
    **dict.fromkeys(("null-checkpoint-id", "bulk-update", "seeded-thread"), 0.08),
    **dict.fromkeys(("subgraph-twice", "partial-config"), 0.05),
    **dict.fromkeys(("step-timeout", "node-timeout", "send-state", "evict", "close-step"), 0.2),
    **dict.fromkeys(("tight-limit", "conflicts", "emit", "stream-subgraphs", "sleep", "cache"), 0.3),
    **dict.fromkeys(("untracked", "no-recovery", "interrupt-after", "command-goto"), 0.4),
    **dict.fromkeys(("slow-saver", "reject", "lose_ack", "abort", "falsy-answer"), 0.4),
    **dict.fromkeys(("durability-sync", "durability-exit", "update-state", "max-concurrency"), 0.5),
    **dict.fromkeys(("call", "loop", "repeated-answer"), 0.6),
    **dict.fromkeys(("crash", "drain", "retry", "new-input"), 1.2),
    **dict.fromkeys(("stream-values", "stream-updates", "stream-custom", "stream-tasks"), 0.6),
    **dict.fromkeys(("stream-checkpoints", "send", "handler"), 0.6),
    **dict.fromkeys(("partial-answer", "checkpoint-id", "history", "join", "interrupt-before"), 0.7),
    **dict.fromkeys(("after_finish", "barrier"), 2),
}
# The chances of the features that nearly every real graph has, however few others are on.
_STAPLES = {"ask": 0.25, "router": 0.4, "fail": 0.3, "cancel": 0.27}
_DENSITIES = (0.1, 0.2, 0.35, 0.5)
_CHANCES = [
    [
        (feature, _STAPLES.get(feature) or density * _WEIGHTS.get(feature, 1))
        for feature in (*FEATURES, *STYLES)
    ]
    for density in _DENSITIES
]


def choose_features(choices: Choices, supported: frozenset[str]) -> frozenset[str]:
    draw = choices.draw
    on = {feature for feature, chance in choices.pick(_CHANCES) if 1 - draw() <= chance}
    on &= supported.union(STYLES)
    for feature, bases in _BUILDS_ON.items():
        if feature in on and on.isdisjoint(bases):
            on.add(choices.pick(bases))
    if "within-subgraph" in on:
        on.add("subgraph")
    if "retry" in on:
        on.add("retry-list")
    if not on.isdisjoint(_BUILDS_ON["stall"]):
        on.add("stall")
    return usable(on, supported)


def usable(on: set[str], supported: frozenset[str]) -> frozenset[str]:
    on = {
        feature for feature in on if feature in STYLES or {feature, _USES.get(feature, feature)} <= supported
    }
    if "saver" not in supported:
        on.add("no-saver")
    if "no-saver" in on:
        on -= {"ask", "interrupt-before", "interrupt-after", "thread-memory"}
    return frozenset(on)

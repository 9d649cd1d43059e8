"""Each seed switches whole features off, so that a common bug cannot hide a rare one for long.

Groce, Zhang, Eide, Chen and Regehr, "Swarm Testing", ISSTA 2012.
"""

from ...spec.features import FEATURES
from ..choices import Choices

# Steer the generator, but need nothing of an engine.
STYLES = ("odd-names", "conflicts", "tight-limit", "no-saver", "no-recovery")

# A feature that is on brings in one of these, without which it would change nothing.
_BUILDS_ON: dict[str, tuple[str, ...]] = {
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
# those that others bring in.
_WEIGHTS = {
    "saver": 0,
    "slow-saver": 0.7,
    "crash": 2,
    "drain": 1.3,
    "bare-answer": 1.3,
    "join": 1.1,
    "send": 0.7,
    "defer": 1.3,
    "goto": 1.2,
    "retry": 1.3,
    "subgraph": 0.4,
    "shared-subgraph": 0.3,
    "thread-memory": 0.3,
    "no-memory": 0.2,
    "to-parent": 0.3,
    "send-state": 0.3,
    "falsy-answer": 0.5,
    "repeated-answer": 0.5,
    "update-state": 0.7,
    "close-step": 0.3,
    "cache": 0.6,
    "evict": 0.3,
    "stall": 0.2,
    "step-timeout": 0.3,
    "node-timeout": 0.3,
    "overwrite": 0.8,
    "pregel": 0.25,
    "entrypoint": 0.2,
    "after_finish": 3,
    "barrier": 3,
    "no-saver": 0.1,
    "tight-limit": 0.3,
    "conflicts": 0.4,
    "untracked": 0.5,
    "no-recovery": 0.6,
    "interrupt-before": 0.9,
    "interrupt-after": 0.6,
    "stream-values": 0.5,
    "stream-updates": 0.5,
    "stream-custom": 0.5,
    "stream-tasks": 0.4,
    "stream-checkpoints": 0.4,
    "stream-subgraphs": 0.2,
    "emit": 0.3,
    "history": 0.9,
    "max-concurrency": 0.7,
    # It comes with `retry`.
    "retry-list": 0,
}
# The chances of the features that nearly every real graph has, however few others are on.
_STAPLES = {"ask": 0.2, "router": 0.4, "fail": 0.3, "cancel": 0.27}
_DENSITIES = (0.07, 0.12, 0.2, 0.33)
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

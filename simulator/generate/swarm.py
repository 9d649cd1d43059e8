"""Each seed switches whole features off, so that a common bug cannot hide a rare one for long.

Groce, Zhang, Eide, Chen and Regehr, "Swarm Testing", ISSTA 2012.
"""

from ...spec.features import FEATURES
from ..choices import Choices

# Steer the generator, but need nothing of an engine.
_STYLES = ("odd-names", "conflicts", "tight-limit", "no-saver", "no-recovery")

# How often a feature is on, relative to the others. Those that many others build on are common,
# and those that rule others out are rare.
_WEIGHTS = {
    "slow-saver": 1.5,
    "bare-answer": 2,
    "partial-answer": 1.8,
    "subgraph": 1.2,
    "join": 1.5,
    "goto": 1.2,
    "send": 1.5,
    "send-state": 1.5,
    "shared-subgraph": 1.3,
    "thread-memory": 1.3,
    "checkpoint-id": 1.3,
    "overwrite": 0.8,
    "to-parent": 1.3,
    "pregel": 0.25,
    "entrypoint": 0.2,
    "after_finish": 2,
    "barrier": 2,
    "no-saver": 0.1,
    "tight-limit": 0.3,
    "conflicts": 0.4,
    "repeated-answer": 0.4,
    "untracked": 0.5,
    "no-recovery": 0.6,
    "interrupt-before": 0.7,
    "interrupt-after": 0.6,
    "stream-values": 0.5,
    "stream-updates": 0.5,
    "stream-custom": 0.5,
    "stream-tasks": 0.4,
    "stream-checkpoints": 0.4,
    "history": 0.5,
    "max-concurrency": 0.6,
}
# The chances of the features that nearly every real graph has, however few others are on.
_STAPLES = {"ask": 0.5, "router": 0.55, "fail": 0.5, "cancel": 0.3}
_DENSITIES = (0.07, 0.12, 0.2, 0.33)
_CHANCES = [
    [
        (feature, _STAPLES.get(feature) or density * _WEIGHTS.get(feature, 1))
        for feature in (*FEATURES, *_STYLES)
        if feature != "retry-list"
    ]
    for density in _DENSITIES
]


def choose_features(choices: Choices, supported: frozenset[str]) -> frozenset[str]:
    draw = choices.draw
    on = {feature for feature, chance in choices.pick(_CHANCES) if 1 - draw() <= chance}
    if "retry" in on:
        on.add("retry-list")
    if "saver" not in supported:
        on.add("no-saver")
    on &= supported.union(_STYLES)
    if "no-saver" in on:
        on -= {"ask", "interrupt-before", "interrupt-after", "thread-memory"}
    return frozenset(on)

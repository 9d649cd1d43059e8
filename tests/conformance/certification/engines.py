"""Engines for the tests of certification."""

from attrs import evolve

from pregelsim.conformance.mutants import mutant_target
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.profile import Profile

BUGS = []


class Disguised:
    """The reference engine, doing something other than what it declares."""

    def __init__(self, profile, change=lambda scenario: scenario):
        self.name, self.profile, self.change = "disguised", profile, change
        self.features = ReferenceTarget().features

    def versions(self):
        return {"disguised": "<b>1</b>\x1b[2J"}

    def counterpart(self):
        return None

    def open(self, scenario, stage):
        return ReferenceTarget().open(self.change(scenario), stage)


def changing():
    return mutant_target(BUGS)


def awaits_siblings():
    return ReferenceTarget(profile=Profile(siblings="await"))


def only_says_it_awaits():
    return Disguised(Profile(siblings="await"))


def allows_a_step_more():
    return Disguised(
        Profile(), lambda scenario: evolve(scenario, recursion_limit=scenario.recursion_limit + 1)
    )

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from pregelsim.conformance.seeds import Search, run_seed
from pregelsim.conformance.strategies import scenarios
from pregelsim.simulator.caller import simulate
from pregelsim.simulator.choices import Choices
from pregelsim.simulator.generate import generate_scenario
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.features import FEATURES, features_of
from pregelsim.spec.program import Key, Node, Program, count_nodes
from pregelsim.spec.scenario import Invoke, Scenario
from pregelsim.spec.validation import validate_scenario

ALL = frozenset(FEATURES)


def test_seeds_give_valid_scenarios_that_use_every_feature_and_have_a_tail():
    made = [generate_scenario(Choices.from_seed(seed), ALL) for seed in range(1_500)]
    used = set()
    for scenario in made:
        validate_scenario(scenario)
        used |= features_of(scenario).union(scenario.faults.kinds)
    sizes = sorted(count_nodes(scenario.program) for scenario in made)
    assert used == ALL
    assert sizes[len(sizes) // 2] <= 4 < 20 < sizes[-1]


def test_a_scenario_uses_only_what_the_engine_supports():
    for seed in range(1_500):
        supported = frozenset(Random(seed).sample(list(FEATURES), 50))
        scenario = generate_scenario(Choices.from_seed(seed), supported)
        assert features_of(scenario).union(scenario.faults.kinds) <= supported, seed


def test_a_given_program_stays_while_the_rest_varies():
    program = Program((Key("x"),), (Node("a"),), ("a",))
    made = {generate_scenario(Choices.from_seed(seed), ALL, program) for seed in range(50)}
    assert {scenario.program for scenario in made} == {program}
    assert len(made) > 40


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(scenarios())
def test_any_choices_give_a_valid_scenario(scenario):
    validate_scenario(scenario)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**63 - 1))
def test_a_run_has_no_more_faults_than_planned(seed):
    trace = run_seed(ReferenceTarget(), Search("reference"), seed).trace
    faults = [move.action for move in trace.moves if move.action != "release"]
    assert len(faults) <= trace.scenario.faults.budget
    assert set(faults) <= set(trace.scenario.faults.kinds)


def test_a_long_run_is_cut_at_an_op_and_its_trace_has_the_script_that_was_played():
    scenario = Scenario(Program((Key("x"),), (Node("a"),), ("a",)), (Invoke(),) * 50)
    trace = simulate(ReferenceTarget(), scenario, ReplayScheduler(), enough_events=30)
    assert 1 < len(trace.scenario.script) < 10
    assert simulate(ReferenceTarget(), trace.scenario, ReplayScheduler()).events == trace.events

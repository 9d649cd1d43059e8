from random import Random

from attrs import evolve

from pregelsim.conformance import replay
from pregelsim.conformance.judge import judge
from pregelsim.conformance.mutants import mutant_target
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.shrink import reduce, shrink
from pregelsim.simulator.shrink.trees import without_runs
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.program import Ask, Emit, Join, Key, Node, Program, Retry, Route, Router, Subgraph, Write
from pregelsim.spec.scenario import Answer, Invoke, ReadHistory, Scenario, Update
from pregelsim.spec.schedule import Case, Label, Move
from pregelsim.spec.validation import validate_scenario

KEYS = (Key("notes", "delta"), Key("title", "fold"))
WRITES = (Write("notes"), Write("title"))


def violations(target, case):
    return judge(target, case.scenario, ReplayScheduler(case.schedule), use_reference=False).violations


def breaks(mutant, clause):
    target = mutant_target([mutant])
    return lambda case: any(each.clause == clause for each in violations(target, case))


def buried(*nodes, lead_in=30):
    """These nodes side by side, after a long chain and among options that do not matter."""
    last = tuple(node.name for node in nodes)
    chain = [
        Node(f"step{i}", (Emit(),), WRITES, (f"step{i + 1}",) if i < lead_in else last, retries=(Retry(),))
        for i in range(lead_in + 1)
    ]
    program = Program(KEYS, (*chain, *nodes, Node("end")), ("step0",), (Join(last, "end"),))
    script = (Invoke(("notes",)), ReadHistory(), Answer(form="object"), Update("end", ("title",)))
    return Scenario(program, script, saver="slow", streams=("tasks", "custom"), recursion_limit=100)


RERUNS = breaks("resume-reruns-the-step", "finished-not-rerun")
PAUSED = Case(buried(Node("approve", (Ask(),), WRITES), Node("work", writes=WRITES)))


def test_all_that_does_not_matter_goes():
    program = Program((Key("x"),), (Node("a", (Ask(),)), Node("b")), ("a", "b"))
    assert shrink(PAUSED, RERUNS) == Case(Scenario(program))


def test_branches_that_keep_in_step_are_shortened_together():
    nodes = Node("a", edges=("c",)), Node("b", edges=("d",)), Node("c", (Ask(),)), Node("d")
    case = Case(Scenario(Program(KEYS, nodes, ("a", "b"))))
    assert shrink(case, RERUNS) == shrink(PAUSED, RERUNS)


def test_a_question_goes_together_with_its_answer():
    nodes = Node("a", (Ask(),), edges=("b",)), Node("b", (Ask(), Ask()))
    script = (Invoke(), Answer(), Answer(), Answer(repeat=True))
    case = Case(Scenario(Program(KEYS, nodes, ("a",)), script, finishes=False))
    shrunk = shrink(case, breaks("repeated-answer-is-taken", "stale-answer-ignored")).scenario
    assert (len(shrunk.program.nodes), shrunk.script) == (1, (Invoke(), Answer(), Answer(repeat=True)))


def test_a_users_names_are_kept():
    program = shrink(PAUSED, RERUNS, keep_names=True).scenario.program
    assert ([node.name for node in program.nodes], program.keys) == (["approve", "work"], (Key("notes"),))


def test_a_fault_deep_in_a_subgraph_is_lifted_out_with_its_node():
    routing = Node("pick", writes=WRITES, router=Router((Route(("next",)),)))
    child = Program(KEYS, (routing, Node("next")), ("pick",))
    fault = Move("fail", Label(0, "outer|pick", "router", 0))
    case = Case(buried(Node("outer", (Subgraph(child, shared=True),)), lead_in=3), (fault,))
    shrunk = shrink(case, breaks("failed-router-counts-as-done", "unfinished-reruns"))
    assert [node.name for node in shrunk.scenario.program.nodes] == ["a"]
    assert shrunk.schedule == (Move("fail", Label(0, "a", "router", 0)),)


def test_only_the_order_that_matters_is_kept():
    scenario = buried(*(Node(name, writes=WRITES) for name in "pqrs"), lead_in=3)
    case = Case(scenario, tuple(Move("release", Label(0, name, "node", 0)) for name in "srqp"))
    shrunk = shrink(case, breaks("merge-in-finish-order", "merge-order"))
    assert len(shrunk.scenario.program.nodes) == 2
    assert shrunk.schedule == (Move("release", Label(0, "b", "node", 0)),)


def test_a_recursion_limit_comes_down_with_the_chain_that_overruns_it():
    case = Case(evolve(buried(Node("last")), recursion_limit=20))
    shrunk = shrink(case, breaks("limit-is-ignored", "recursion-limit")).scenario
    assert shrunk.recursion_limit == 1
    assert len(shrunk.program.nodes) <= 4


def test_a_loop_of_sends_is_never_made_endless():
    again = Route(sends=("split", "split"), while_key="notes", below=3)
    case = Case(
        Scenario(
            Program(KEYS, (Node("split", writes=WRITES, router=Router((again,))),), ("split",)),
            recursion_limit=8,
        )
    )
    tasks = []
    shrink(case, lambda each: tasks.append(judge(ReferenceTarget(), each.scenario, ReplayScheduler()).tasks))
    assert 0 < max(tasks) < 100


def test_where_any_stream_will_do_it_ends_on_the_same_one():
    cases = [Case(evolve(PAUSED.scenario, streams=(mode,))) for mode in ("tasks", "custom", "values")]
    shrunk = {shrink(case, lambda each: bool(each.scenario.streams)) for case in cases}
    assert [case.scenario.streams for case in shrunk] == [("updates",)]


def test_it_is_bounded_in_runs_and_tries_nothing_twice():
    tried = []
    assert shrink(PAUSED, lambda case: tried.append(case), max_runs=40) == PAUSED
    assert len(tried) == len(set(tried)) == 40


def test_whatever_is_tried_is_valid_and_runs_clean_on_the_reference():
    """Or shrinking could slip from an engine's bug to a false alarm."""
    chance, tried = Random(0), []

    def sometimes(case):
        validate_scenario(case.scenario)
        assert violations(ReferenceTarget(), case) == [], case
        tried.append(case)
        return chance.random() < 0.2

    for seed in range(12):
        shrink(replay(seed).case, sometimes, max_runs=40)
    assert len(tried) > 200


def test_a_long_list_is_reduced_in_few_runs():
    needed = {3, 700}
    assert reduce(tuple(range(1000)), [without_runs], needed.issubset, max_runs=120) == (3, 700)

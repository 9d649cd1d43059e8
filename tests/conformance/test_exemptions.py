"""What docs/judging.md leaves open excuses that case, and no other beside it."""

import pytest
from msgspec.structs import replace

from pregelsim.conformance.cases.notation import calls, graph, move, node, thread
from pregelsim.conformance.judge import judge
from pregelsim.conformance.mutants import mutant_target
from pregelsim.conformance.mutants.seams import Front, MutantTarget
from pregelsim.conformance.recorder import read_trace
from pregelsim.simulator.schedulers.replay import ReplayScheduler
from pregelsim.simulator.targets.reference import ReferenceTarget
from pregelsim.spec.program import END, INPUT, Ask, Handler, Key, Program
from pregelsim.spec.scenario import Answer, Invoke, Resume, Update
from pregelsim.spec.trace import Called, Saved


def verdict(target, case):
    return judge(target, case.scenario, ReplayScheduler(case.schedule))


def signs(target, case):
    return [(each.clause, each.symptom) for each in verdict(target, case).violations]


@pytest.mark.parametrize(("released", "excused"), [((), True), (("b",), False)])
def test_a_stopped_sibling_is_excused_only_while_a_function_of_its_has_not_begun(released, excused):
    program = graph("a b", node("a"), node("b", calls("f")))
    case = thread(program, *(move("release", task) for task in released), move("fail", "a"))
    found = signs(mutant_target(["started-siblings-are-cancelled"]), case)
    assert (("failure-stops-step", "sibling cancelled") not in found) == excused


class GuessesTheFirstNode(Front):
    def call(self, request):
        guesses = request.kind == "update" and request.as_node is None
        self.engine.call(replace(request, as_node="a") if guesses else request)


@pytest.mark.parametrize(("after_goto", "excused"), [("", True), ("c", False)])
def test_the_last_node_is_left_open_after_a_goto_only_until_another_step_closes(after_goto, excused):
    program = graph("a", node("a", to="d"), node("b", to=after_goto), node("c"), node("d"))
    case = thread(program, Resume(goto=("b",)), Update(keys=("log",)))
    found = signs(MutantTarget(name="guessing", fronts=(GuessesTheFirstNode,)), case)
    assert found == ([] if excused else [("agrees-with-reference", "next tasks")])


@pytest.mark.parametrize("fault", ["reject", "lose_ack"])
def test_judging_goes_on_after_an_update_that_was_stored_whole_or_not_at_all(fault):
    steps = Update("a", ("log",)), move(fault, "", "checkpoint", op=1), Invoke()
    record = verdict(ReferenceTarget(), thread(graph("a", node("a")), *steps, saver="slow")).record
    assert record.calls[1].had(fault)
    assert record.horizon == len(record.trace.events)


def test_judging_stops_at_an_update_that_stored_its_writes_alone():
    steps = Update("a", ("log",)), move("reject", "", "checkpoint", op=1), Resume()
    trace = verdict(ReferenceTarget(), thread(graph("a", node("a", Ask())), *steps, saver="slow")).trace
    update = [at for at, event in enumerate(trace.events) if isinstance(event, Called)][1]
    trace.events.insert(update + 1, Saved("writes", "a", 2, True))
    assert read_trace(trace, ReferenceTarget().profile).horizon == update + 2


def test_cached_work_that_asks_is_judged_until_it_has_a_result():
    case = thread(graph("a", node("a", Ask(), cached=True)), Answer(), Invoke())
    record = verdict(ReferenceTarget(), case).record
    assert record.horizon == record.calls[1].attempts[0].until + 1
    asks_twice = thread(graph("a", node("a", Ask(), Ask(), cached=True)), Answer())
    assert signs(mutant_target(["state-keeps-answered-questions"]), asks_twice) != []


class ClosesWithAnEdit(Front):
    def call(self, request):
        closes = request.as_node == END
        self.engine.call(replace(request, as_node="a", values={"log": ["edit1"]}) if closes else request)


@pytest.mark.parametrize(
    ("between", "back", "excused"), [(Update("a", ("log",)), 1, True), (Invoke(), 2, False)]
)
def test_what_end_keeps_of_an_old_step_is_left_open_only_after_an_update_from_it(between, back, excused):
    case = thread(graph("a", node("a", Ask())), between, Update(END, back=back))
    found = signs(MutantTarget(name="closing", fronts=(ClosesWithAnEdit,)), case)
    assert found == ([] if excused else [("agrees-with-reference", "state")])


def test_a_state_that_a_faulted_call_left_is_judged_when_a_calm_one_shows_it_again():
    fault = move("reject", "", "checkpoint", nth=1)
    case = thread(
        graph("a", node("a"), x="last"), fault, given="x", saver="slow", twin="none", recursion_limit=24
    )
    found = judge(mutant_target(["saves-past-failed-save"]), case.scenario, ReplayScheduler(case.schedule))
    assert [(each.symptom, each.at) for each in found.violations] == [
        ("wrong value", found.record.calls[1].until)
    ]


@pytest.mark.parametrize(("timeout", "excused"), [(True, True), (False, False)])
def test_a_stall_excuses_a_handler_only_if_its_node_has_a_timeout(timeout, excused):
    program = graph("a", node("a", Ask(), handler=Handler(), timeout=timeout))
    case = thread(program, move("stall", "a"), twin="none")
    found = signs(mutant_target(["handler-takes-interrupts"]), case)
    assert (("no-spurious-error", "needless handler") not in found) == excused


@pytest.mark.parametrize(("style", "excused"), [("entrypoint", True), ("graph", False)])
def test_only_an_entrypoint_may_stream_an_interrupt_without_its_state(style, excused):
    asks = node("a", Ask(), writes="x")
    program = Program((Key("x"),), (asks,), ("a",) * (style == "graph"), style=style)
    case = thread(program, Answer(), Invoke(), Resume(), streams=("values",))
    found = signs(mutant_target(["interrupt-chunk-has-no-state"]), case)
    assert (("stream-values-whole", "empty chunk") not in found) == excused


@pytest.mark.parametrize(("waits", "blurred"), [((Ask(),), [2]), ((), [])])
def test_an_update_as_the_input_blurs_only_a_step_that_start_shares(waits, blurred):
    case = thread(graph("a", node("a", *waits)), Update(INPUT, ("log",)), Resume(), Answer())
    judged = verdict(ReferenceTarget(), case)
    assert [step.number for step in judged.record.steps if step.partial] == blurred
    assert not judged.violations

import pytest
from attrs import evolve

from pregelsim.spec.errors import BadInput
from pregelsim.spec.program import (
    END,
    INPUT,
    START,
    Again,
    Ask,
    Call,
    Fail,
    Function,
    Handler,
    Join,
    Key,
    Node,
    Program,
    Retry,
    Route,
    Router,
    Sleep,
    Subgraph,
    Write,
    needs_saver,
)
from pregelsim.spec.scenario import Answer, FaultPlan, Fork, Invoke, Resume, Scenario, Update
from pregelsim.spec.schedule import Label, Move
from pregelsim.spec.validation import programs, validate_program, validate_scenario, validate_schedule

KEYS = (Key("x"), Key("log", "append"))
RAW = Program(KEYS, (Node("a", watches=("x",)),), style="pregel")
ENTRYPOINT = Program((Key("x"),), (Node("a", writes=(Write("x"),)),), style="entrypoint")


def graph(*does, **fields):
    """Two nodes, of which `a` has these actions and fields."""
    return Program(KEYS, (Node("a", does, **fields), Node("beta")), ("a",))


def named(name):
    return Program(KEYS, (Node(name),), (name,))


def call(*does, **fields):
    return Call((Function("f", does, **fields),))


PLAIN = graph()
NESTED = graph(Subgraph(named("inner")))
SENT_TO = (Route(sends=("a",)),)
BAD_PROGRAMS = [
    (evolve(PLAIN, keys=()), "program: it needs at least one key"),
    (evolve(PLAIN, nodes=()), "program: it needs at least one node"),
    (evolve(PLAIN, nodes=PLAIN.nodes * 2), "the node 'a' is given 2 times"),
    *((named(name), "is reserved") for name in ("", START, "*", "configurable", "sent_by")),
    *((named(name), "contains ':' or '|'") for name in ("a:b", "a|b")),
    (named("x"), "a node and a key have the same name"),
    (evolve(PLAIN, entry=()), "entry must name the nodes that run first"),
    (evolve(PLAIN, entry=("a", "a")), "program.entry: the node 'a' is given 2 times"),
    (evolve(PLAIN, entry=("bta",)), "program.entry: there is no node 'bta'; did you mean 'beta'?"),
    (evolve(PLAIN, interrupt_after=("*", "a")), "breakpoints: there is no node '*'"),
    (evolve(PLAIN, joins=(Join((), "a"),)), "a join needs a source"),
    (evolve(PLAIN, joins=(Join(("a", "a"), "beta"),)), "the source 'a' is given 2 times"),
    (evolve(PLAIN, joins=(Join(("a",), "beta"),) * 2), "is given 2 times"),
    (evolve(PLAIN, joins=(Join((START,), "a"),)), "the nodes that run first are listed in entry"),
    (graph(edges=(END,)), "node 'a': there is no node '__end__'; leave it out"),
    (graph(edges=("beta", "beta")), "the edge 'beta' is given 2 times"),
    (graph(goto=(Route(sends=("z",)),)), "there is no node 'z'"),
    (graph(handler=Handler(goto=(Route(("z",)),))), "there is no node 'z'"),
    (graph(router=Router((Route(while_key="x"),))), "while_key must name a list key"),
    (graph(router=Router(fails_one_in=-1)), "fails_one_in cannot be negative"),
    (graph(writes=(Write("logs"),)), "there is no key 'logs'; did you mean 'log'?"),
    (graph(writes=(Write("LOG"),)), "there is no key 'LOG'; did you mean 'log'?"),
    (graph(writes=(Write("x"), Write("x"))), "the write to 'x' is given 2 times"),
    (graph(handler=Handler(writes=(Write("x", "overwrite"),))), "'x' has no reducer to overwrite"),
    (graph(handler=Handler((call(),))), "a handler cannot have a subgraph or calls"),
    *((graph(retries=(Retry(count),)), "attempts must be 1 to 8") for count in (0, 9)),
    *((graph(call(Sleep(seconds))), "a sleep lasts 1 to 100 seconds") for seconds in (0, 101)),
    (graph(Fail(0)), "one_in must be positive"),
    (graph(Call(())), "it needs at least one function"),
    (graph(Subgraph(PLAIN), cached=True), "cached work cannot have a call or a subgraph"),
    (graph(call(call(), cached=True)), "cached work cannot have a call or a subgraph"),
    (graph(Again()), "again must follow a subgraph"),
    (graph(Again(), Subgraph(PLAIN)), "again must follow a subgraph"),
    (graph(Subgraph(PLAIN), call(Again())), "again must follow a subgraph"),
    (graph(Subgraph(PLAIN, shared=True), Again()), "cannot run again"),
    (graph(call(), sync=True), "a sync node cannot have"),
    (graph(to_parent=True), "to_parent needs a parent graph"),
    (graph(Subgraph(graph(to_parent=True, cached=True))), "to_parent rules out"),
    (graph(Subgraph(graph(to_parent=True, goto=(Route(("z",)),)))), "node 'a': there is no node 'z'"),
    (graph(Subgraph(PLAIN), Subgraph(PLAIN)), "a node may have one subgraph"),
    (graph(call(Subgraph(PLAIN))), "a node may have one subgraph, in its own actions"),
    (graph(Subgraph(graph(edges=("z",)))), "program, node 'a', subgraph, node 'a': there is no node 'z'"),
    (graph(Subgraph(RAW)), "a subgraph must have the style 'graph'"),
    (graph(Subgraph(graph(Ask()), "none")), "a subgraph without memory cannot interrupt"),
    (graph(Subgraph(PLAIN, "thread"), goto=SENT_TO), "thread memory rules out Sends"),
    (graph(Subgraph(graph(Subgraph(PLAIN, "thread"))), goto=SENT_TO), "thread memory rules out Sends"),
    (graph(Subgraph(evolve(PLAIN, keys=(Key("y"),)), shared=True)), "must be the parent's"),
    (graph(Subgraph(evolve(PLAIN, keys=(Key("x", "append"),)), shared=True)), "of the same kinds"),
    (graph(watches=("x",)), "need the style 'pregel'"),
    (evolve(RAW, entry=("a",)), "need the style 'graph'"),
    (evolve(RAW, nodes=(Node("a"),)), "every node must watch a key"),
    (evolve(RAW, keys=(Key("x", "barrier"),)), "nothing writes the barrier 'x'"),
    (evolve(RAW, keys=(Key("x", "untracked"),)), "cannot be untracked"),
    (evolve(ENTRYPOINT, keys=KEYS), "an entrypoint is one plain node"),
]
BAD_SCENARIOS = [
    (Scenario(PLAIN, ()), "it must begin with an invoke"),
    (Scenario(PLAIN, (Resume(),)), "it must begin with an invoke"),
    (Scenario(PLAIN, (Update(back=1),)), "or an update of the latest state"),
    (Scenario(PLAIN, (Update("a"),)), "must write a key that lasts"),
    (Scenario(PLAIN, spellings=("bare-mode", "mode-tuple")), "rule each other out"),
    (Scenario(PLAIN, (Invoke(), Update(INPUT))), "an update as the input needs keys"),
    (
        Scenario(graph(Subgraph(PLAIN)), (Invoke(), Update(INPUT, ("x",), within=("a",)))),
        "input from its node",
    ),
    (Scenario(PLAIN, spellings=("events", "events")), "the spelling 'events' is given 2 times"),
    (Scenario(PLAIN, (Invoke(), Fork(within=("a",)))), "within must name nodes that each run a subgraph"),
    (Scenario(NESTED, (Invoke(), Fork(0, ("x",), ("a",)))), "a fork in a subgraph takes no update"),
    (Scenario(NESTED, (Invoke(), Update("a", within=("a",)))), "there is no node 'a'"),
    (Scenario(PLAIN, (Invoke(), Update(beside="a"))), "beside needs another node"),
    (Scenario(PLAIN, (Invoke(), Update("a", ("x",), beside="beta"))), "a key that takes one write"),
    (Scenario(PLAIN, (Invoke(),) * 1001), "more than 1000 ops"),
    *((Scenario(PLAIN, recursion_limit=limit), "recursion_limit must be") for limit in (0, 10**6 + 1)),
    (Scenario(PLAIN, max_concurrency=0), "max_concurrency must be positive"),
    (Scenario(PLAIN, streams=("subgraphs",)), "needs a stream mode beside it"),
    (Scenario(PLAIN, streams=("values", "values")), "the stream mode 'values' is given 2 times"),
    (Scenario(PLAIN, faults=FaultPlan(budget=-1)), "budget cannot be negative"),
    (Scenario(PLAIN, faults=FaultPlan(one_in=0)), "one_in must be positive"),
    (Scenario(PLAIN, (Invoke(), Resume()), saver="none"), "with no saver it can only invoke"),
    (Scenario(graph(Ask()), saver="none"), "need a saver"),
    (Scenario(RAW), "script[0]: a raw Pregel program needs input"),
    (Scenario(PLAIN, (Invoke(("z",)),)), "script[0]: there is no key 'z'"),
    (Scenario(PLAIN, (Invoke(), Answer(goto=("z",)))), "script[1]: there is no node 'z'"),
    (Scenario(PLAIN, (Invoke(), Fork(update=("z",)))), "script[1]: there is no key 'z'"),
    (Scenario(PLAIN, (Invoke(), Fork(-1))), "back cannot be negative"),
    (Scenario(PLAIN, (Invoke(), Update("z"))), "there is no node 'z'"),
    (Scenario(PLAIN, (Invoke(), Update(END, ("x",)))), "an update as END takes no keys"),
    (Scenario(ENTRYPOINT, (Invoke(), Update())), "it needs the style 'graph'"),
    (Scenario(ENTRYPOINT, (Invoke(), Resume(("x",)))), "it needs the style 'graph'"),
]
BAD_SCHEDULES = [
    ((Move("release", Label(-1, "a", "node", 0)),), "schedule[0]: a gate's numbers cannot be negative"),
    ((Move("lose_ack", Label(0, "", "load", 0)),), "'lose_ack' cannot strike a 'load' gate"),
]


@pytest.mark.parametrize(
    ("validate", "value", "message"),
    [
        pytest.param(validate, value, message, id=message)
        for validate, cases in (
            (validate_program, BAD_PROGRAMS),
            (validate_scenario, BAD_SCENARIOS),
            (validate_schedule, BAD_SCHEDULES),
        )
        for value, message in cases
    ],
)
def test_what_means_nothing_is_refused_with_the_reason(validate, value, message):
    with pytest.raises(BadInput) as caught:
        validate(value)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("program", "is_saved"),
    [
        (PLAIN, False),
        (RAW, False),
        (ENTRYPOINT, False),
        (named("节点 <b>"), False),
        (graph(Sleep(100), retries=(Retry(8),), edges=("a",)), False),
        (graph(Subgraph(PLAIN, "none", shared=True)), False),
        (graph(Subgraph(PLAIN, "thread")), True),
        (graph(Subgraph(graph(call(Ask())))), True),
        (graph(handler=Handler((Ask(),))), True),
        (evolve(PLAIN, interrupt_before=("*",)), True),
    ],
)
def test_a_valid_program_needs_a_saver_only_to_pause_or_remember(program, is_saved):
    validate_program(program)
    assert needs_saver(program) == is_saved


def test_the_limit_on_nodes_counts_subgraphs(monkeypatch):
    monkeypatch.setattr(programs, "MAX_NODES", 3)
    validate_program(graph(Subgraph(named("inner"))))
    with pytest.raises(BadInput, match="more than 3 nodes"):
        validate_program(graph(Subgraph(PLAIN)))

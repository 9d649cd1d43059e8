"""Cases for the section "Planning"."""

from itertools import pairwise

from .expectation import Directed, Expected
from .notation import graph, in_order, node, route, run

_ENDLESS = graph("a", node("a", router=route("a", until=1000)))

CASES = (
    Directed(
        "one-run-per-trigger",
        "two edges in one step make one run, and no edge makes none",
        run(graph("a b", node("a", to="c"), node("b", to="c"), node("c"), node("d"))),
        (Expected(ran="a+b c"),),
    ),
    Directed(
        "one-run-per-trigger",
        "two edges in two steps make two runs",
        run(graph("a", node("a", to="b c"), node("b", to="c"), node("c"))),
        (Expected(ran="a b+c c"),),
    ),
    Directed(
        "one-run-per-trigger",
        "a loop runs until its router lets go",
        run(graph("a", node("a", router=route("a", until=3)))),
        (Expected(ran="a a a"),),
    ),
    Directed(
        "one-task-per-send",
        "two Sends to one node make two tasks",
        run(graph("a", node("a", router=route(sends="b b")), node("b"))),
        (Expected(ran="a b:0+b:1", read={"b:1": {"sent_by": "a", "sent_index": "1"}}),),
    ),
    Directed(
        "join-fires-once",
        "a join waits for its longer branch",
        run(graph("a b", node("a"), node("b", to="c"), node("c"), node("d"), join="a c d")),
        (Expected(ran="a+b c d"),),
    ),
    Directed(
        "join-fires-once",
        "a join that has fired waits for all its sources again",
        run(graph("a b", node("a"), node("b"), node("c", to="d"), node("d", to="a"), join="a b c")),
        (Expected(ran="a+b c d a"),),
    ),
    Directed(
        "deferred-runs-last",
        "a deferred node waits for the other branch",
        run(graph("a", node("a", to="b z"), node("b", to="c"), node("c"), node("z", defer=True))),
        (Expected(ran="a b c z"),),
    ),
    Directed(
        "deferred-waits-for-sends",
        "a deferred node gathers a fan-out",
        run(graph("a", node("a", to="z", router=route(sends="b b")), node("b"), node("z", defer=True))),
        (Expected(ran="a b:0+b:1 z", read={"z": {"log": "a b:0+b:1"}}),),
    ),
    Directed(
        "recursion-limit",
        "a limit of 3 stops a loop after three steps",
        run(_ENDLESS, recursion_limit=3),
        (Expected(ends="recursion limit", ran="a a a"),),
    ),
    Directed(
        "recursion-limit",
        "a limit of 2 stops a chain after two steps",
        run(
            graph("a", *(node(name, to=after) for name, after in pairwise("abcdef")), node("f")),
            recursion_limit=2,
        ),
        (Expected(ends="recursion limit", ran="a b"),),
    ),
    Directed(
        "termination",
        "a call ends when its last tasks end together",
        run(graph("a b", node("a"), node("b", writes="")), *in_order("b a", together=True)),
        (Expected(ran="a+b"),),
    ),
    Directed(
        "termination",
        "an endless loop is stopped",
        run(_ENDLESS, recursion_limit=5),
        (Expected(ends="recursion limit"),),
    ),
)

"""Cases for the section "Planning"."""

from itertools import pairwise

from ...spec.program import Route, Router
from ...spec.scenario import Invoke
from .expectation import Directed, Expected
from .notation import graph, in_order, move, node, route, run, thread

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
        "one-run-per-trigger",
        "a route that is not taken triggers nothing",
        run(
            graph(
                "a",
                node("a", router=Router((Route(("c",), while_key="log", below=2), Route(("b",))))),
                node("b"),
                node("c"),
            )
        ),
        (Expected(ran="a c"),),
    ),
    Directed(
        "one-run-per-trigger",
        "a goto adds to its node's edges",
        run(graph("a", node("a", to="b", goto=(Route(("c",)),)), node("b"), node("c"))),
        (Expected(ran="a b+c"),),
    ),
    Directed(
        "one-run-per-trigger",
        "a call does not return while a node is triggered",
        thread(graph("a", node("a", to="z"), node("z", defer=True))),
        (Expected(ran="a z", next=""),),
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
        "join-fires-once",
        "a join fires again in a second round",
        run(
            graph(
                "s",
                node("s", to="a b"),
                node("a"),
                node("b"),
                node("c", router=route("s", until=5)),
                join="a b c",
            )
        ),
        (Expected(ran="s a+b c s a+b c"),),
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
        "recursion-limit",
        "each call has a limit of its own",
        thread(
            graph("a", node("a", to="b"), node("b", to="c"), node("c")), Invoke(), Invoke(), recursion_limit=6
        ),
        (Expected(ran="a b c"),) * 3,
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
    Directed(
        "termination",
        "a call ends, and so does the next, after a save has failed",
        thread(graph("a", node("a")), move("reject", "", "checkpoint"), saver="slow"),
        (Expected(ends="saver"), Expected(state={"log": "a"})),
    ),
)

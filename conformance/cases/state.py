"""Cases for the section "State"."""

from ...spec.program import Ask, Node, Retry, Write
from ...spec.scenario import Answer, Invoke
from .expectation import Directed, Expected
from .notation import calls, graph, in_order, move, node, route, run, thread

_FAN = graph("a b c", node("a"), node("b"), node("c"))
_ODD_NAMES = "😀 ｚ n9 a n10 B"

CASES = (
    Directed(
        "step-isolation",
        "a slow task does not see a fast one's writes",
        run(
            graph("a", node("a", to="b c"), node("b"), node("c", writes="log x"), x="last"), *in_order("c b")
        ),
        (Expected(ran="a b+c", read={"b": {"log": "a"}, "c": {"log": "a"}}),),
    ),
    Directed(
        "step-isolation",
        "a task that starts late sees no sibling's write",
        run(
            graph("a", node("a", to="b c"), node("b", to="d"), node("c", to="d"), node("d")),
            max_concurrency=1,
        ),
        (Expected(read={"b": {"log": "a"}, "c": {"log": "a"}}),),
    ),
    Directed(
        "step-isolation",
        "a task that is resumed sees no sibling's write",
        thread(graph("a b", node("a"), node("b", Ask())), Answer()),
        (Expected(ran="a+b"), Expected(read={"b": {}}, state={"log": "a+b"})),
    ),
    Directed(
        "step-isolation",
        "a resumed task reads the input, and no sibling's write",
        thread(graph("a b", node("a"), node("b", Ask())), Answer(), given="log"),
        (Expected(ran="a+b"), Expected(read={"b": {"log": "input0"}})),
    ),
    Directed(
        "writes-visible-next-step",
        "the next step reads what each task wrote",
        run(graph("a b", node("a", to="c"), node("b", writes="x"), node("c", writes="x"), x="last")),
        (Expected(read={"c": {"log": "a", "x": "b"}}, state={"log": "a", "x": "c"}),),
    ),
    Directed(
        "writes-visible-next-step",
        "an Overwrite replaces a list",
        run(graph("a", node("a", to="b"), node("b", writes="log!", to="c"), node("c"))),
        (Expected(read={"c": {"log": "b"}}, state={"log": "b c"}),),
    ),
    Directed(
        "writes-visible-next-step",
        "a write of 0 is a write",
        run(graph("a", Node("a", writes=(Write("x", "constant"),), edges=("b",)), node("b"), x="last")),
        (Expected(read={"b": {"x": "0"}}),),
    ),
    Directed(
        "writes-visible-next-step",
        "an accumulating Topic keeps all its items",
        run(graph("a", node("a", to="b c d"), node("b", to="e"), *map(node, "cde"), log="accumulate")),
        (Expected(state={"log": "a b+c+d e"}),),
    ),
    Directed(
        "writes-apply-once",
        "each task adds one item",
        run(graph("a", node("a", to="b c"), node("b", to="d"), node("c"), node("d"))),
        (Expected(state={"log": "a b+c d"}),),
    ),
    Directed(
        "writes-apply-once",
        "a task that is tried twice adds one item",
        run(
            graph("a", node("a", router=route("b"), retries=(Retry(2),)), node("b")),
            move("fail", "a", "router"),
        ),
        (Expected(ran="a a b", state={"log": "a b"}),),
    ),
    Directed(
        "merge-order",
        "writes merge by name, whichever ends first",
        run(_FAN, *in_order("c a b")),
        (Expected(state={"log": "a b c"}),),
    ),
    Directed(
        "merge-order",
        "names sort by code point, not as they were declared",
        run(graph(_ODD_NAMES, *map(node, _ODD_NAMES.split()))),
        (Expected(state={"log": "B a n10 n9 ｚ 😀"}),),
    ),
    Directed(
        "merge-order",
        "Sends merge after edges, and by number",
        run(
            graph("a", node("a", to="z", router=route(sends="c " + "b " * 10)), *map(node, "bcz")),
            *in_order("b:10 b:2"),
        ),
        (Expected(state={"log": "a z c:0 b:1 b:2 b:3 b:4 b:5 b:6 b:7 b:8 b:9 b:10"}),),
    ),
    Directed(
        "conflict-rejected",
        "two tasks write one plain key",
        run(graph("a b", node("a", writes="x", to="c"), node("b", writes="x"), node("c"), x="last")),
        (Expected(ends="conflict", ran="a+b"),),
    ),
    Directed(
        "conflict-rejected",
        "two tasks overwrite one list",
        run(graph("a b", node("a", writes="log!", to="c"), node("b", writes="log!"), node("c"))),
        (Expected(ends="conflict", ran="a+b"),),
    ),
    *(
        Directed(
            "ephemeral-lasts-one-step",
            f"a key of the kind {kind} is read in the next step only",
            run(graph("a", node("a", writes="x", to="b"), node("b", to="c"), node("c"), x=kind)),
            (Expected(read={"b": {"x": "a"}, "c": {"log": "b"}}),),
        )
        for kind in ("ephemeral", "any", "topic")
    ),
    Directed(
        "untracked-never-saved",
        "an untracked value is gone in the next call",
        thread(graph("a", node("a", writes="x", to="b"), node("b"), x="untracked"), Invoke()),
        (Expected(read={"b": {"x": "a"}}, state={"log": "b"}), Expected(read={"a": {"log": "b"}})),
    ),
    Directed(
        "router-sees-own-writes",
        "a router sees its node's write, and not its sibling's",
        run(
            graph("a", node("a", to="b c"), node("b", router=route("d")), node("c"), node("d")),
            *in_order("c b"),
        ),
        (Expected(routed={"b": {"log": "a b"}}),),
    ),
    Directed(
        "router-sees-own-writes",
        "two routers of one step each see their own write",
        run(
            graph(
                "a",
                node("a", to="b c"),
                node("b", router=route()),
                node("c", writes="x", router=route()),
                x="last",
            )
        ),
        (Expected(routed={"b": {"log": "a b"}, "c": {"log": "a", "x": "c"}}),),
    ),
    Directed(
        "router-sees-ephemeral",
        "a router sees the one-step value that its node read",
        run(graph("a", node("a", writes="x", to="b"), node("b", router=route()), x="ephemeral")),
        (Expected(routed={"b": {"log": "b", "x": "a"}}),),
    ),
    Directed(
        "call-gives-result",
        "a node gets the results of two functions, whichever ends first",
        run(graph("a", node("a", calls("f", "g"))), *in_order("a a|g:1 a|f:0")),
        (Expected(ran="a a|f:0+a|g:1", state={"log": "a"}),),
    ),
)

"""Cases for the section "Equivalences"."""

from ...spec.program import INPUT, Again, Subgraph
from ...spec.scenario import Invoke, Resume, Update
from .expectation import Directed, Expected
from .notation import calls, graph, in_order, node, run, thread

_DIAMOND = graph("a", node("a", to="b c"), node("b", to="d"), node("c", to="d"), node("d"))
_THROUGH = (Expected(ran="a b+c d", state={"log": "a b+c d"}),)
_CALLS = graph("a", node("a", calls("f", "g")))
_CALLED = (Expected(ran="a a|f:0+a|g:1", state={"log": "a"}),)
_GIVEN = (Expected(state={"log": "input0 a b+c d"}),)
_CHILD = graph("a", node("a"))
_REMEMBERING = graph("q", node("q", Subgraph(_CHILD, "thread")))

# Each of these is also compared with the twin that it names.
CASES = (
    *(
        Directed(
            "order-independence",
            f"a diamond whose middle ends in the order {order}",
            run(
                graph("a", node("a", to="b c d"), *(node(name, to="e") for name in "bcd"), node("e")),
                *in_order(order),
            ),
            (Expected(ran="a b+c+d e", state={"log": "a b+c+d e"}),),
        )
        for order in ("d c b", "c b d")
    ),
    Directed(
        "order-independence",
        "tasks that write different keys end in either order",
        run(graph("a b", node("a"), node("b", writes="x"), x="last"), *in_order("b a")),
        (Expected(state={"log": "a", "x": "b"}),),
    ),
    Directed(
        "order-independence",
        "two functions end in either order",
        run(_CALLS, *in_order("a|g:1 a|f:0")),
        _CALLED,
    ),
    Directed(
        "order-independence",
        "a subgraph begins before or after its sibling ends",
        run(graph("p q", node("p"), node("q", Subgraph(_CHILD))), *in_order("q q|a")),
        (Expected(state={"log": "p+q"}),),
    ),
    Directed(
        "same-on-threads",
        "an input, async and on threads",
        thread(_DIAMOND, given="log", twin="threads"),
        _GIVEN,
    ),
    Directed("same-on-threads", "a diamond, async and on threads", run(_DIAMOND, twin="threads"), _THROUGH),
    Directed("same-on-threads", "functions, async and on threads", thread(_CALLS, twin="threads"), _CALLED),
    *(
        Directed(
            "same-any-durability",
            f"a diamond under the durability {mode}",
            thread(_DIAMOND, durability=mode, twin="durability"),
            _THROUGH,
        )
        for mode in ("async", "sync", "exit")
    ),
    Directed(
        "same-any-durability",
        "an input under two durabilities",
        thread(_DIAMOND, given="log", twin="durability"),
        _GIVEN,
    ),
    Directed("same-nested", "a diamond, alone and as a subgraph", run(_DIAMOND, twin="nested"), _THROUGH),
    Directed(
        "same-with-idle-sibling",
        "a diamond, with and without idle tasks",
        run(_DIAMOND, twin="sibling"),
        _THROUGH,
    ),
    Directed(
        "same-with-idle-sibling",
        "functions, with and without an idle task",
        thread(_CALLS, twin="sibling"),
        _CALLED,
    ),
    Directed(
        "same-with-idle-sibling",
        "a subgraph, with and without an idle task",
        thread(graph("p", node("p", Subgraph(_CHILD))), twin="sibling"),
        (Expected(state={"log": "p"}),),
    ),
    Directed(
        "same-with-delta",
        "a list, stored whole and as its writes",
        thread(graph("a", node("a", to="b"), node("b"), log="delta"), Invoke(), twin="delta"),
        (Expected(state={"log": "a b"}), Expected(state={"log": "a b a b"})),
    ),
    Directed(
        "same-with-delta",
        "an input to a list, stored whole and as a write",
        thread(_DIAMOND, given="log", twin="delta"),
        _GIVEN,
    ),
    Directed(
        "same-streamed",
        "a diamond, watched and unwatched",
        thread(_DIAMOND, streams=("updates",), twin="stream"),
        _THROUGH,
    ),
    Directed(
        "same-streamed",
        "an input, watched and unwatched",
        thread(_DIAMOND, given="log", twin="stream"),
        _GIVEN,
    ),
    Directed(
        "deterministic-replay",
        "a diamond, twice",
        run(_DIAMOND, *in_order("c b", together=True), twin="replay"),
        _THROUGH,
    ),
    Directed(
        "agrees-with-reference",
        "a chain on a plain key",
        run(graph("a", node("a", writes="x", to="b"), node("b", writes="log x"), x="last")),
        (Expected(ran="a b", state={"log": "b", "x": "b"}),),
    ),
    Directed(
        "agrees-with-reference",
        "an update as a node takes that node's edges",
        thread(graph("a", node("a", to="b"), node("b")), Update("a", ("log",)), Resume()),
        (Expected(ran="a b"), Expected(next="b"), Expected(ran="b", state={"log": "a b edit1 b"})),
    ),
    Directed(
        "agrees-with-reference",
        "an update as the input is run by the next call",
        thread(graph("a", node("a")), Update(INPUT, ("log",)), Resume()),
        (Expected(), Expected(state={"log": "a"}), Expected(ran="a", state={"log": "a input1 a"})),
    ),
    Directed(
        "agrees-with-reference",
        "a subgraph two down has one thread for each run of the one above",
        thread(graph("p", node("p", Subgraph(_REMEMBERING), Again())), Invoke()),
        (Expected(read={"p|q|a": {"log": "input"}}), Expected(read={"p|q|a": {"log": "input a input"}})),
    ),
)

"""Cases for the section "Failures"."""

from ...spec.program import Ask, Call, Fail, Function, Handler, Retry, Router, Subgraph, Write
from .expectation import Directed, Expected
from .notation import graph, in_order, move, node, run, thread

_BESIDE = graph("a b", node("a", Fail(), to="c"), node("b", to="c"), node("c"))
_CHAIN = graph("a", node("a", to="b"), node("b", to="c"), node("c"))
_HANDLER = Handler(writes=(Write("x"),))
_FAILED_ROUTER = run(graph("a", node("a", router=Router(fails_one_in=1), handler=_HANDLER), x="last"))
_RETRIED_CALL = thread(
    graph("a", node("a", Call((Function("f"),)), retries=(Retry(2),))), move("fail", "a", nth=1)
)

CASES = (
    Directed(
        "failure-stops-step",
        "a failure cancels its sibling",
        run(_BESIDE, *in_order("a")),
        (Expected(ends="planned", ran="a+b", stopped="b"),),
        {"siblings": "cancel"},
    ),
    Directed(
        "failure-stops-step",
        "a failure waits for its sibling",
        run(_BESIDE, *in_order("a")),
        (Expected(ends="planned", ran="a+b", stopped=""),),
        {"siblings": "await"},
    ),
    Directed(
        "failure-surfaces",
        "a node's error reaches the caller",
        run(graph("a", node("a")), move("fail", "a")),
        (Expected(ends="injected"),),
    ),
    Directed(
        "failure-surfaces",
        "an error outranks a sibling's question",
        thread(graph("a b", node("a", Ask()), node("b", Fail())), *in_order("a b")),
        (Expected(ends="planned"),),
    ),
    Directed(
        "failure-surfaces",
        "a failed save reaches the caller",
        thread(_CHAIN, move("reject", "", "checkpoint", nth=1), saver="slow", recovers=False),
        (Expected(ends="saver"),),
    ),
    Directed(
        "failure-surfaces",
        "a failed save of a task's writes reaches the caller",
        thread(
            graph("a b", node("a"), node("b", Ask())),
            move("reject", "a", "writes"),
            saver="slow",
            recovers=False,
        ),
        (Expected(ends="saver"),),
    ),
    Directed(
        "no-spurious-error",
        "a node that writes nothing is no error",
        run(graph("a", node("a", writes="", to="b"), node("b"))),
        (Expected(state={"log": "b"}),),
    ),
    Directed(
        "no-spurious-error",
        "a question does not go to the node's handler",
        thread(graph("a", node("a", Ask(), handler=_HANDLER), x="last")),
        (Expected(ran="a", asks="a?0"),),
    ),
    Directed(
        "retry-attempts",
        "three attempts are three tries",
        run(graph("a", node("a", Fail(), retries=(Retry(3),)))),
        (Expected(ends="planned", ran="a a a"),),
    ),
    Directed(
        "retry-attempts",
        "the first policy that matches applies",
        run(graph("a", node("a", Fail(), retries=(Retry(4, "injected"), Retry(2, "planned"), Retry(3))))),
        (Expected(ends="planned", ran="a a"),),
    ),
    Directed(
        "retry-attempts",
        "a retry keeps its finished calls",
        _RETRIED_CALL,
        (Expected(ran="a a|f:0 a"),),
        {"retry_restarts_children": False},
    ),
    Directed(
        "handler-absorbs-error",
        "a handler's result stands in for its node's",
        run(graph("a", node("a", Fail(), handler=_HANDLER), x="last")),
        (Expected(ran="a a:handler", state={"x": "a"}),),
    ),
    Directed(
        "handler-absorbs-error",
        "a handled error stays handled beside a sibling",
        run(graph("a b", node("a", Fail(), handler=_HANDLER), node("b"), x="last")),
        (Expected(ran="a+b a:handler", state={"log": "b", "x": "a"}),),
    ),
    Directed(
        "handler-absorbs-error",
        "a handled router's node keeps its writes",
        _FAILED_ROUTER,
        (Expected(state={"log": "a", "x": "a"}),),
        {"keeps_partial_writes": True},
    ),
    Directed(
        "handler-absorbs-error",
        "a handled router's node loses its writes",
        _FAILED_ROUTER,
        (Expected(state={"x": "a"}),),
        {"keeps_partial_writes": False},
    ),
    Directed(
        "handler-absorbs-error",
        "a handler takes over when the retries are used up",
        run(graph("a", node("a", Fail(), handler=_HANDLER, retries=(Retry(2),)), x="last")),
        (Expected(ran="a a a:handler", state={"x": "a"}),),
    ),
    Directed(
        "stop-is-honoured",
        "nothing runs after a cancel",
        run(_CHAIN, move("cancel", "a")),
        (Expected(ends="cancelled", ran="a"),),
    ),
    Directed(
        "drain-loses-no-work",
        "a subgraph without memory finishes before the drain",
        thread(graph("p", node("p", Subgraph(_CHAIN, "none"), to="q"), node("q")), move("drain", "p|a")),
        (Expected(ends="drained", ran="p p|a p|b p|c", next="q"), Expected(ran="q")),
    ),
    Directed(
        "cancel-reason-passed-on",
        "each of two tasks hears why it is cancelled",
        run(graph("a b", node("a"), node("b")), move("cancel", "a"), spellings=("cancel-reason",)),
        (Expected(ends="cancelled", stopped="a+b"),),
    ),
    Directed(
        "stop-is-honoured",
        "a drain lets the step finish, and a resume does the rest",
        thread(_CHAIN, move("drain", "a")),
        (Expected(ends="drained", ran="a", next="b"), Expected(ran="b c", state={"log": "a b c"})),
    ),
)

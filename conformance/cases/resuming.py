"""Cases for the section "Resuming"."""

from ...spec.program import START, Ask, Fail, Handler, Retry, Write
from ...spec.scenario import Answer
from .expectation import Directed, Expected
from .notation import calls, graph, in_order, move, node, route, thread

_CHAIN = graph("a", node("a", to="b"), node("b", to="c"), node("c"))
_FAN = graph("a b c d", node("a"), node("b"), node("c"), node("d"))
_HANDLED = node("a", Fail(), handler=Handler(writes=(Write("log"),)))
# Start all four tasks, with nothing else waiting for the saver.
_OPENING = (
    move("release", "", "load"),
    move("release", START, "writes"),
    *(move("release", "", "checkpoint", nth=nth) for nth in range(2)),
)

CASES = (
    Directed(
        "finished-not-rerun",
        "a task that finished before its sibling failed is kept",
        thread(graph("a b", node("a"), node("b")), *in_order("a"), move("fail", "b")),
        (Expected(ends="injected", ran="a+b"), Expected(ran="b", state={"log": "a+b"})),
    ),
    Directed(
        "finished-not-rerun",
        "a task that wrote nothing is kept too",
        thread(graph("a b", node("a", writes=""), node("b", Ask())), Answer()),
        (Expected(ran="a+b"), Expected(ran="b", state={"log": "b"})),
    ),
    Directed(
        "finished-not-rerun",
        "three tasks are saved at once, and the process dies",
        thread(
            _FAN,
            *_OPENING,
            *in_order("a b c"),
            *in_order("a b c", "writes", together=True),
            move("crash", "d"),
            saver="slow",
        ),
        (Expected(ends="crashed"), Expected(ran="d", state={"log": "a+b+c+d"})),
    ),
    Directed(
        "finished-not-rerun",
        "a function that finished before its caller asked is kept",
        thread(graph("a", node("a", calls("f"), Ask())), Answer()),
        (Expected(ran="a a|f:0"), Expected(ran="a", state={"log": "a"})),
    ),
    Directed(
        "finished-handler-not-rerun",
        "a handler that finished beside a question is kept",
        thread(graph("a b", _HANDLED, node("b", Ask())), Answer()),
        (Expected(ran="a+b a:handler"), Expected(ran="b", state={"log": "a+b"})),
    ),
    Directed(
        "unfinished-reruns",
        "a node that failed runs again",
        thread(_CHAIN, move("fail", "b")),
        (Expected(ends="injected", ran="a b"), Expected(ran="b c", state={"log": "a b c"})),
    ),
    Directed(
        "unfinished-reruns",
        "a node whose router failed runs again",
        thread(graph("a", node("a", router=route("b")), node("b")), move("fail", "a", "router")),
        (Expected(ends="injected", ran="a"), Expected(ran="a b", state={"log": "a b"})),
    ),
    Directed(
        "unfinished-reruns",
        "a handler that failed runs again",
        thread(graph("a", _HANDLED), move("fail", "a:handler")),
        (Expected(ends="injected"), Expected(state={"log": "a"})),
    ),
    Directed(
        "caller-update-once",
        "each answer carries an update",
        thread(graph("a", node("a", Ask(), Ask(), Ask())), *[Answer(update=("log",))] * 3),
        (
            Expected(read={"a": {}}),
            Expected(read={"a": {"log": "update1"}}),
            Expected(read={"a": {"log": "update1 update2"}}),
            Expected(state={"log": "update1 update2 update3 a"}),
        ),
    ),
    Directed(
        "recovery",
        "the process dies in the second step",
        thread(_CHAIN, move("crash", "b")),
        (Expected(ends="crashed", ran="a b"), Expected(ran="b c", state={"log": "a b c"})),
    ),
    Directed(
        "recovery",
        "a join remembers its first arrival across a crash",
        thread(
            graph("a b", node("a"), node("b", to="c"), node("c"), node("d"), join="a c d"), move("crash", "c")
        ),
        (Expected(ends="crashed"), Expected(ran="c d", state={"log": "a+b c d"})),
    ),
    Directed(
        "recovery",
        "the process dies with only its input stored",
        thread(
            _CHAIN,
            move("release", "", "load"),
            move("release", "", "checkpoint"),
            move("crash", "a"),
            given="log",
            saver="slow",
        ),
        (Expected(ends="crashed"), Expected(state={"log": "input0 a b c"})),
    ),
    Directed(
        "retry-like-resume",
        "a retried node leaves what one try would",
        thread(graph("a", node("a", to="b"), node("b", retries=(Retry(2),))), move("fail", "b")),
        (Expected(ran="a b b", state={"log": "a b"}),),
    ),
)

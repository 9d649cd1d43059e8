"""Cases for the section "Interrupts"."""

from ...spec.program import Ask, Retry, Subgraph
from ...spec.scenario import Answer, Resume
from .expectation import Directed, Expected
from .notation import graph, in_order, move, node, route, thread

_TWO_ASK = graph("a b", node("a", Ask()), node("b", Ask()))
_ASKS_TWICE = graph("a", node("a", Ask(), Ask()))
_GUARDED = graph("a", node("a", to="b"), node("b"), before="b")

CASES = (
    Directed(
        "interrupt-spares-siblings",
        "a sibling finishes after a question",
        thread(graph("a b", node("a", Ask()), node("b")), *in_order("a b")),
        (Expected(ran="a+b", stopped="", state={"log": "b"}),),
    ),
    Directed(
        "questions-reported",
        "two tasks ask, and one of them still waits",
        thread(_TWO_ASK, Answer(only=(0,))),
        (Expected(asks="a?0+b?0"), Expected(asks="b?0")),
    ),
    Directed(
        "questions-reported",
        "a question is reported",
        thread(graph("a", node("a", Ask()))),
        (Expected(asks="a?0"),),
    ),
    Directed(
        "questions-reported",
        "a subgraph's question is reported once",
        thread(graph("a", node("a", Subgraph(graph("b", node("b", Ask())))))),
        (Expected(asks="a|b?0"),),
    ),
    Directed(
        "answer-reaches-its-question",
        "each of two tasks gets its own answer",
        thread(_TWO_ASK, Answer()),
        (Expected(told=""), Expected(told="a?0=answer1.0+b?0=answer1.1", state={"log": "a+b"})),
    ),
    Directed(
        "answer-reaches-its-question",
        "an answer without an id is used once",
        thread(_ASKS_TWICE, Answer(bare=True), Resume()),
        (Expected(asks="a?0"), Expected(asks="a?1"), Expected(asks="a?1", told="a?0=answer1.0")),
    ),
    Directed(
        "answer-reaches-its-question",
        "False is an answer",
        thread(graph("a", node("a", Ask())), Answer(form="false")),
        (Expected(asks="a?0"), Expected(told="a?0=False", asks="")),
    ),
    Directed(
        "answer-kept",
        "the first answer is still there for the second",
        thread(_ASKS_TWICE, Answer(), Answer()),
        (Expected(asks="a?0"), Expected(asks="a?1"), Expected(told="a?0=answer1.0 a?1=answer2.0", asks="")),
    ),
    Directed(
        "answer-kept",
        "a retry keeps the answer",
        thread(graph("a", node("a", Ask(), retries=(Retry(2),))), Answer(), move("fail", "a", op=1, nth=1)),
        (Expected(asks="a?0"), Expected(ran="a a", told="a?0=answer1.0 a?0=answer1.0", asks="")),
    ),
    Directed(
        "stale-answer-ignored",
        "an answer sent twice does not answer the next question",
        thread(_ASKS_TWICE, Answer(), Answer(repeat=True)),
        (Expected(asks="a?0"), Expected(asks="a?1"), Expected(asks="a?1", told="a?0=answer1.0")),
    ),
    Directed(
        "breakpoint-pauses-once",
        "a loop pauses at each visit",
        thread(graph("a", node("a", router=route("a", until=2)), before="a"), Resume(), Resume()),
        (Expected(ran="", next="a"), Expected(ran="a", next="a"), Expected(ran="a", next="")),
    ),
    Directed(
        "breakpoint-pauses-once",
        "a run pauses after a node",
        thread(graph("a", node("a", to="b"), node("b"), after="a"), Resume()),
        (Expected(ran="a", next="b"), Expected(ran="b", next="")),
    ),
    Directed(
        "breakpoint-pauses-once",
        "a drain does not use up the pause",
        thread(_GUARDED, move("drain", "a")),
        (Expected(ran="a", next="b"),),
        or_else=(Expected(ends="drained", ran="a"), Expected(ran="", next="b")),
    ),
    Directed(
        "breakpoint-survives-crash",
        "the process dies just before the pause",
        thread(
            _GUARDED,
            *(move("release", "", "checkpoint", nth=nth) for nth in range(3)),
            move("crash", "a", "writes"),
            saver="slow",
        ),
        (Expected(ends="crashed", next="b"), Expected(ran="", next="b")),
    ),
)

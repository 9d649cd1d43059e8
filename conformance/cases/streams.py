"""Cases for the section "Streams"."""

from ...spec.program import Ask, Emit
from ...spec.scenario import Answer
from .expectation import Directed, Expected
from .notation import calls, graph, in_order, node, route, run, thread

_FORK = graph("a", node("a", to="b c"), node("b"), node("c"))
_PAIR = graph("a", node("a", to="b"), node("b"))

CASES = (
    Directed(
        "stream-values",
        "each step's state is streamed",
        run(_FORK, streams=("values",)),
        (Expected(values=[{"log": "a"}, {"log": "a b+c"}]),),
    ),
    Directed(
        "stream-values-whole",
        "the state stays in the stream at a question",
        thread(graph("a", node("a", to="b"), node("b", Ask())), streams=("values",)),
        (Expected(values=[{"log": "a"}]),),
    ),
    Directed(
        "stream-updates",
        "a resume does not report the functions that had finished",
        thread(graph("a", node("a", calls("f", "g"), Ask())), Answer(), streams=("updates",)),
        (Expected(reported=""), Expected(ran="a", reported="a")),
    ),
    Directed(
        "stream-updates",
        "each task's writes are streamed",
        run(_FORK, *in_order("c b"), streams=("updates",)),
        (Expected(updates="a b+c"),),
    ),
    Directed(
        "stream-updates",
        "a task is reported once, with two writes or with none",
        run(
            graph("a", node("a", writes="log x", to="b"), node("b", writes=""), x="last"),
            streams=("updates",),
        ),
        (Expected(updates="a a", reported="a b"),),
    ),
    Directed(
        "stream-custom",
        "a task's chunks come in the order it wrote them",
        run(graph("a", node("a", Emit(), Emit(), Emit())), streams=("custom",)),
        (Expected(custom="a!0 a!1 a!2"),),
    ),
    Directed(
        "stream-tasks",
        "each task starts and ends",
        run(_PAIR, streams=("tasks",)),
        (Expected(tasks="a:start a:end b:start b:end"),),
    ),
    Directed(
        "stream-tasks",
        "two tasks of a step both end",
        run(_FORK, streams=("tasks",)),
        (Expected(tasks="a:start a:end b:start+c:start b:end+c:end"),),
    ),
    Directed(
        "stream-tasks",
        "a node that runs twice starts twice",
        run(graph("a", node("a", router=route("a", until=2))), streams=("tasks",)),
        (Expected(tasks="a:start a:end a:start a:end"),),
    ),
    Directed(
        "stream-checkpoints",
        "each checkpoint is streamed",
        thread(_PAIR, streams=("checkpoints",)),
        (Expected(checkpoints=[{"log": "a"}, {"log": "a b"}]),),
    ),
)

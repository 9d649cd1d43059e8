"""Cases for the section "Stored state"."""

from ...spec.program import Ask, Subgraph
from ...spec.scenario import Answer, Fork, Invoke, ReadHistory, Resume, Update
from .expectation import Directed, Expected
from .notation import graph, move, node, route, thread

_CHAIN = graph("a", node("a", to="b"), node("b", to="c"), node("c"))
_NESTED = graph("p", node("p", Subgraph(_CHAIN)))
_WAITING = graph("p", node("p", Subgraph(graph("a", node("a", to="b"), node("b", Ask())))))
_HISTORY = [{"log": "a"}, {"log": "a b"}, {"log": "a b c"}]

CASES = (
    Directed(
        "state-shows-waiting-tasks",
        "the state names the task that asked, and not its sibling",
        thread(graph("a b", node("a", Ask()), node("b"))),
        (Expected(next="a", waiting="a?0"),),
    ),
    Directed(
        "state-shows-waiting-tasks",
        "a task that asks a second time still waits",
        thread(graph("a", node("a", Ask(), Ask())), Answer()),
        (Expected(next="a", waiting="a?0"), Expected(next="a", waiting="a?1")),
    ),
    Directed(
        "state-shows-waiting-tasks",
        "two Sends to one node both wait",
        thread(graph("a", node("a", router=route(sends="b b")), node("b", Ask()))),
        (Expected(next="b b", waiting="b:0?0+b:1?0"),),
    ),
    Directed(
        "stored-matches-live",
        "the stored state is the result",
        thread(_CHAIN),
        (Expected(state={"log": "a b c"}, next=""),),
    ),
    Directed(
        "stored-matches-live",
        "each checkpoint holds its step's values",
        thread(_CHAIN, ReadHistory()),
        (Expected(history=_HISTORY),),
    ),
    Directed(
        "stored-matches-live",
        "an update in a waiting subgraph is read on resume",
        thread(_WAITING, Update("a", ("log",), within=("p",)), Resume()),
        (
            Expected(next="p"),
            Expected(next="p"),
            Expected(ran="p p|b", read={"p|b": {"log": "input a edit1"}}),
        ),
    ),
    Directed(
        "writes-visible-next-step",
        "a key outlives the failed save of the step that wrote it",
        thread(
            graph("a", node("a"), x="last"),
            move("reject", "", "checkpoint", nth=1),
            given="x",
            saver="slow",
            twin="none",
        ),
        (Expected(ends="saver"), Expected(state={"log": "a", "x": "input0"})),
    ),
    Directed(
        "checkpoint-immutable",
        "a second run leaves the first one's checkpoints alone",
        thread(graph("a", node("a")), ReadHistory(), Invoke(("log",)), ReadHistory()),
        (
            Expected(history=[{"log": "a"}]),
            Expected(history=[{"log": "a"}, {"log": "a input2"}, {"log": "a input2 a"}]),
        ),
    ),
    Directed(
        "checkpoint-immutable",
        "a fork leaves its checkpoint alone",
        thread(_CHAIN, Fork(back=1), ReadHistory()),
        (Expected(history=_HISTORY), Expected(ran="c", state={"log": "a b c"})),
    ),
    Directed(
        "forks-isolated",
        "a fork sees nothing that came after its checkpoint",
        thread(_CHAIN, Fork(back=2)),
        (Expected(history=_HISTORY), Expected(ran="b c", read={"b": {"log": "a"}}, state={"log": "a b c"})),
    ),
    Directed(
        "forks-isolated",
        "a fork in a subgraph goes on from the subgraph's checkpoint",
        thread(_NESTED, Fork(back=1, within=("p",))),
        (Expected(ran="p p|a p|b p|c"), Expected(ran="p p|c", read={"p|c": {"log": "input a b"}})),
    ),
    Directed(
        "forks-isolated",
        "a fork from an update in a subgraph reads that update",
        thread(_NESTED, Update("b", ("log",), back=2, within=("p",)), Fork(within=("p",))),
        (Expected(), Expected(), Expected(ran="p p|c", read={"p|c": {"log": "input a edit1"}})),
    ),
)

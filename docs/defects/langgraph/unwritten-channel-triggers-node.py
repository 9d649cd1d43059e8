"""The state's `next` does not name the tasks that are waiting.

The rule (state-shows-waiting-tasks, MUST): After a call, the state can be read. Its `next`
names the tasks that wait, and its interrupts are the questions that wait.
Seen with pregelsim 0.1.0, langgraph 1.3.6, langgraph-checkpoint 4.4.2.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if this program itself fails.
"""

import operator
import os
import sys
import threading


def leave(status):
    sys.stdout.flush()
    os._exit(status)  # Waits for no thread or task that is stuck.


sys.excepthook = lambda *error: (sys.__excepthook__(*error), leave(2))
threading.Timer(90, lambda: (print("gave up after 90 seconds"), leave(2))).start()

from langgraph.channels import BinaryOperatorAggregate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import NodeBuilder, Pregel
from langgraph.types import interrupt


def report(label, expected, observed):
    print(f"{label}\n  expected: {expected!r}\n  observed: {observed!r}")
    leave(0 if observed == expected else 1)


# ------------------------- The graph and the calls --------------------------


def node_b(state):
    return {}


def node_a(state):
    interrupt("a?0")
    return {}


def build():
    keys = ["input", "log"]
    nodes = {}
    nodes["b"] = NodeBuilder().subscribe_to("log", read=False).read_from(*keys).do(node_b)
    nodes["a"] = NodeBuilder().subscribe_to("input", read=False).read_from(*keys).do(node_a)
    channels = {"input": BinaryOperatorAggregate(list, operator.add), "log": BinaryOperatorAggregate(list, operator.add)}
    return Pregel(nodes=nodes, channels=channels, input_channels=keys, output_channels=keys, stream_channels=keys, checkpointer=InMemorySaver())


def main():
    graph = build()
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 25}

    graph.invoke({"input": ["input0"]}, config)
    state = graph.get_state(config)

    observed = state.next.count("b")
    report("After call 1, times that b is in state.next:", 0, observed)


main()

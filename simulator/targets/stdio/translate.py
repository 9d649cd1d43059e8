"""Between our objects and the protocol's."""

from functools import lru_cache, reduce
from typing import Any

from ....spec.program import Node, Program, Retry, subgraph_of
from ....spec.schedule import NODE_TIMEOUT, RETRY_INTERVAL, STEP_TIMEOUT
from ....spec.trace import RETRYABLE_ERRORS, Result, Send
from ....spec.values import Overwrite, Values, fold
from . import messages


class Breach(Exception):
    """A message that fits the schema makes no sense where it came."""


@lru_cache(maxsize=4)
def describe_graph(program: Program) -> messages.Graph:
    return messages.Graph(
        program.style,
        [messages.Key(key.name, key.kind, program.writers_of(key.name)) for key in program.keys],
        [_describe_node(node) for node in program.nodes],
        list(program.entry),
        [messages.Join(list(join.sources), join.target) for join in program.joins],
        list(program.interrupt_before),
        list(program.interrupt_after),
        STEP_TIMEOUT if program.step_timeout else None,
    )


def _describe_node(node: Node) -> messages.Node:
    subgraph = subgraph_of(node)
    return messages.Node(
        node.name,
        list(node.edges),
        router=node.router is not None,
        handler=node.handler is not None,
        retries=describe_retries(node.retries),
        defer=node.defer,
        cached=node.cached,
        timeout=NODE_TIMEOUT if node.timeout else None,
        child=subgraph and messages.Child(describe_graph(subgraph.program), subgraph.memory),
        watches=list(node.watches),
    )


def describe_retries(retries: tuple[Retry, ...]) -> list[messages.RetryPolicy]:
    return [
        messages.RetryPolicy(
            retry.attempts, sorted(RETRYABLE_ERRORS) if retry.on == "any" else [retry.on], RETRY_INTERVAL
        )
        for retry in retries
    ]


def describe_result(result: Result) -> messages.Result:
    sends = [messages.Send(*send) for send in result.sends]
    return messages.Result(result.writes, list(result.to), sends, result.to_parent, result.token)


def read_result(result: messages.Result) -> Result:
    sends = tuple([Send(send.node, send.arg) for send in result.sends])
    return Result(read_values(result.writes), tuple(result.to), sends, result.to_parent, result.token)


def read_values(values: Values) -> Values:
    return {key: _read_value(value) for key, value in values.items()}


def _read_value(value: Any) -> Any:
    match value:
        case {"overwrite": inner}:
            return Overwrite(inner)
        # An adapter lists what a fold key has merged, so that it needs no copy of our hash.
        case {"fold": [_, *_]}:
            return reduce(fold, value["fold"])
        case _:
            return value

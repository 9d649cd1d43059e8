"""A scenario from an `open` command. Its nodes are wired, and do nothing until they are told to."""

from typing import Any

from ....spec.program import Handler, Join, Key, Node, Program, Retry, Router, Subgraph, Write
from ....spec.scenario import Scenario
from ..stdio import messages


def rebuild_scenario(command: messages.Open) -> Scenario:
    return Scenario(
        _program(command.graph),
        saver=command.saver,
        durability=command.durability,
        streams=tuple(command.streams),
        max_concurrency=command.max_concurrency,
        recursion_limit=command.recursion_limit,
        spellings=tuple(command.spellings),
    )


def rebuild_retries(policies: list[messages.RetryPolicy]) -> tuple[Retry, ...]:
    kinds: list[Any] = [policy.on[0] if len(policy.on) == 1 else "any" for policy in policies]
    return tuple([Retry(policy.attempts, on) for policy, on in zip(policies, kinds, strict=True)])


def _program(graph: messages.Graph) -> Program:
    return Program(
        tuple([Key(key.name, key.kind) for key in graph.keys]),
        tuple([_node(node, graph.keys) for node in graph.nodes]),
        tuple(graph.entry),
        tuple([Join(tuple(join.sources), join.target) for join in graph.joins]),
        tuple(graph.interrupt_before),
        tuple(graph.interrupt_after),
        graph.step_timeout is not None,
        graph.style,
    )


def _node(node: messages.Node, keys: list[messages.Key]) -> Node:
    return Node(
        node.name,
        does=(Subgraph(_program(node.child.graph), node.child.memory),) if node.child else (),
        writes=tuple([Write(key.name) for key in keys if node.name in key.writers]),
        edges=tuple(node.edges),
        router=Router() if node.router else None,
        handler=Handler() if node.handler else None,
        retries=rebuild_retries(node.retries),
        watches=tuple(node.watches),
        defer=node.defer,
        cached=node.cached,
        timeout=node.timeout is not None,
    )

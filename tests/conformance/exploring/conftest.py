import operator
from typing import Annotated, Any, TypedDict

import pytest
from langgraph.graph import START, StateGraph


class State(TypedDict, total=False):
    log: Annotated[list, operator.add]
    value: Any
    other: Any


@pytest.fixture
def steps():
    """`steps([a, b], c)` is a builder that runs a beside b, and then c. A dict gives names to its nodes."""

    def build(*layers, state=State, context=None, **node_options):
        builder, previous = StateGraph(state, context), None
        for layer in layers:
            nodes = layer if isinstance(layer, list | dict) else [layer]
            named = nodes if isinstance(nodes, dict) else {node.__name__: node for node in nodes}
            for name, node in named.items():
                builder.add_node(name, node, **node_options)
                builder.add_edge(START if not previous else previous if previous[1:] else previous[0], name)
            previous = list(named)
        return builder

    return build


@pytest.fixture
def clauses():
    return lambda report: [finding.clause for finding in report.findings]

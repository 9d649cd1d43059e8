"""The pytest plugin. Every test run imports this, so it imports the rest only when its fixture is used."""

from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pregelsim", "exploring LangGraph graphs")
    group.addoption("--pregelsim-seed", type=int, metavar="N", help="The seed of every exploration.")
    group.addoption("--pregelsim-runs", type=int, metavar="N", help="The budget of every exploration.")
    group.addoption("--pregelsim-replay", metavar="FILE", help="Make only the run that a failure printed.")


@pytest.fixture
def explore(request: pytest.FixtureRequest, tmp_path: Any) -> Any:
    """`pregelsim.conformance.explore`, which here fails the test on a finding, and tries it first next time."""
    from .exploring.in_pytest import InPytest

    return InPytest(request, tmp_path)

"""The pytest plugin. Every test run imports this, so it imports the rest only when its fixture is used."""

from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pregelsim", "exploring LangGraph graphs")
    group.addoption("--pregelsim-seed", type=int, metavar="N", help="The seed of every exploration.")
    group.addoption("--pregelsim-runs", type=int, metavar="N", help="The budget of every exploration.")
    group.addoption("--pregelsim-replay", metavar="FILE", help="Make only the run that a failure printed.")
    group.addoption("--pregelsim-out", default="findings", metavar="DIR", help="Where seed blocks' files go.")


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Under xdist this runs on the controller, which has the reports of every worker."""
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome)]
    handed_in = [
        value
        for report in reports
        for name, value in getattr(report, "user_properties", ())
        if name == "pregelsim"
    ]
    if handed_in:
        from .blocks import summarise_blocks

        terminalreporter.section("pregelsim findings")
        terminalreporter.write_line(summarise_blocks(handed_in, config.option.pregelsim_out))


@pytest.fixture
def explore(request: pytest.FixtureRequest, tmp_path: Any) -> Any:
    """`pregelsim.conformance.explore`, which here fails on a finding, and tries it first next time."""
    from .exploring.in_pytest import InPytest

    return InPytest(request, tmp_path)

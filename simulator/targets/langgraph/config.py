"""A scenario's settings, as LangGraph configs."""

from typing import Any

from ....spec.scenario import Scenario

Config = dict[str, Any]


def split_config(scenario: Scenario, thread_id: str) -> tuple[list[Config], Config]:
    """Those that are bound to the graph, one after another, and the one that each call is given."""
    own: Config = {"checkpoint_id": None} if "null-checkpoint-id" in scenario.spellings else {}
    limits: Config = {"recursion_limit": scenario.recursion_limit}
    if scenario.max_concurrency:
        limits["max_concurrency"] = scenario.max_concurrency
    if "bound-config" not in scenario.spellings:
        return [], {"configurable": {"thread_id": thread_id, **own}, **limits}
    bound: list[Config] = [{"recursion_limit": 1}, {"configurable": {"thread_id": thread_id}, **limits}]
    return bound, {"configurable": {"own": True, **own}}

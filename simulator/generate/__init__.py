"""From a seed's choices to a scenario."""

from .scenarios import GENERATOR_VERSION, generate_scenario

__all__ = ["GENERATOR_VERSION", "generate_scenario"]

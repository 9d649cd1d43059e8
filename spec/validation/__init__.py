"""Which programs and scenarios mean something. The generator and the shrinker stay within these."""

from .programs import validate_program
from .scenarios import validate_scenario, validate_schedule

__all__ = ["validate_program", "validate_scenario", "validate_schedule"]

"""The protocol's JSON Schema. `python -m pregelsim.simulator.targets.stdio.schema` prints it."""

import json
from typing import Any

from msgspec.json import schema_components

from .messages import VERSION, Hello, Orders, Report


def generate_schema() -> dict[str, Any]:
    lines, definitions = schema_components((Hello, Orders, Report))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"One line of the pregelsim stdio protocol, version {VERSION}",
        "oneOf": list(lines),
        "$defs": {name: _unwrapped(definition) for name, definition in definitions.items()},
    }


def _unwrapped(definition: dict[str, Any]) -> dict[str, Any]:
    """Python releases differ in how they indent a docstring."""
    prose = definition.get("description")
    return {**definition, "description": " ".join(prose.split())} if prose else definition


if __name__ == "__main__":
    print(json.dumps(generate_schema(), indent=2))

"""Makes up a value that fits a JSON Schema."""

import math
import uuid
from random import Random
from typing import Any, cast
from urllib.parse import unquote

from rstr.xeger import Xeger

from ...choices import Choices

Schema = dict[str, Any]

# From here down a value is as small as its schema allows, so that recursive schemas end.
_FULL_DEPTH = 6
_MAX_DEPTH = 40
_USUAL_ITEMS = 3
_USUAL_RANGE = 9
_ATTEMPTS = 20
_FORMATS = {
    "date": "2024-01-{day:02}",
    "date-time": "2024-01-{day:02}T12:00:00Z",
    "duration": "P{day}D",
    "email": "person{number}@example.com",
    "hostname": "host{number}.example.com",
    "ipv4": "192.0.2.{day}",
    "ipv6": "2001:db8::{day}",
    "time": "12:{day:02}:00",
    "uri": "https://example.com/{number}",
    "uuid": "{uuid}",
}
_FORMATS_BY_NAME = {"date": "date", "email": "email", "url": "uri"}


def instance(schema: Schema, choices: Choices) -> Any:
    return _Maker(schema, choices).make(schema, "text", 0)


class _Maker:
    def __init__(self, root: Schema, choices: Choices) -> None:
        self._root = root
        self._choices = choices

    def make(self, given: Schema | bool, name: str, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            return None
        schema = given if isinstance(given, dict) else {}
        if "$ref" in schema or "allOf" in schema:
            return self.make(self._merged(schema), name, depth + 1)
        if "const" in schema:
            return schema["const"]
        if schema.get("enum"):
            return self._choices.pick(schema["enum"])
        if options := _alternatives(schema):
            leaves = [each for each in options if not {"$ref", "properties"} & each.keys()]
            chosen = self._choices.pick(leaves if leaves and depth >= _FULL_DEPTH else options)
            return self.make(chosen, name, depth + 1)
        match schema.get("type", "object" if "properties" in schema else "string"):
            case "object":
                return self._object(schema, depth)
            case "array":
                return self._array(schema, name, depth)
            case "integer" | "number":
                return self._number(schema)
            case "boolean":
                return self._choices.chance(0.5)
            case "null":
                return None
            case _:
                return self._string(schema, name)

    def _merged(self, schema: Schema) -> Schema:
        parts = [self._merged(each) for each in schema.get("allOf", ())]
        if "$ref" in schema:
            found: Any = self._root
            for step in unquote(schema["$ref"]).split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                found = cast(Any, found[int(step)] if isinstance(found, list) else found.get(step, {}))
            parts.append(found)
        parts.append({key: value for key, value in schema.items() if key not in ("$ref", "allOf")})
        merged = {key: value for part in parts for key, value in part.items()}
        if "properties" in merged:
            merged["properties"] = {k: v for part in parts for k, v in part.get("properties", {}).items()}
            merged["required"] = [name for part in parts for name in part.get("required", ())]
        return merged

    def _object(self, schema: Schema, depth: int) -> dict[str, Any]:
        properties: Schema = schema.get("properties", {})
        if not properties and isinstance(values := schema.get("additionalProperties"), dict):
            count = max(schema.get("minProperties", 0), depth < _FULL_DEPTH)
            return {f"name{n}": self.make(cast(Schema, values), "text", depth + 1) for n in range(count)}
        required = schema.get("required", ())
        return {
            name: self.make(properties.get(name, {}), name, depth + 1)
            for name in dict.fromkeys([*properties, *required])
            if name in required or (depth < _FULL_DEPTH and self._choices.chance(0.75))
        }

    def _array(self, schema: Schema, name: str, depth: int) -> list[Any]:
        if "prefixItems" in schema:
            return [self.make(each, name, depth + 1) for each in schema["prefixItems"]]
        least = schema.get("minItems", 0)
        usual = self._choices.between(1, _USUAL_ITEMS) if depth < _FULL_DEPTH else 0
        count = min(max(least, usual), schema.get("maxItems", math.inf))
        items: list[Any] = []
        for _ in range(count * _ATTEMPTS):
            item = self.make(schema.get("items", {}), name, depth + 1)
            if not (schema.get("uniqueItems") and item in items):
                items.append(item)
            if len(items) == count:
                break
        return items

    def _number(self, schema: Schema) -> float:
        """A whole number of steps, where a step is as coarse as the bounds allow."""
        low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
        high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
        if low == -math.inf:
            low = 1 if high > 1 else high - _USUAL_RANGE * schema.get("multipleOf", 1)
        if high == math.inf:
            high = low + _USUAL_RANGE * schema.get("multipleOf", 1)
        if schema["type"] == "number" and "multipleOf" not in schema:
            return low + (high - low) * self._choices.between(1, 15) / 16
        step = schema.get("multipleOf", 1)
        first, last = math.ceil(low / step), math.floor(high / step)
        first += first * step == schema.get("exclusiveMinimum")
        last -= last * step == schema.get("exclusiveMaximum")
        return self._choices.between(first, max(first, last)) * step

    def _string(self, schema: Schema, name: str) -> str:
        number = self._choices.below(10**4)
        least, most = schema.get("minLength", 0), schema.get("maxLength", 10**6)
        if "pattern" in schema:
            source = Xeger(Random(number), star_plus_limit=_USUAL_RANGE)
            texts = (source.xeger(schema["pattern"]) for _ in range(_ATTEMPTS))
            return next((text for text in texts if least <= len(text) <= most), "")
        shape = schema.get("format") or _FORMATS_BY_NAME.get(name.rpartition("_")[2], "")
        template = _FORMATS.get("uuid" if shape.startswith("uuid") else shape, "{name} {number}")
        text = template.format(
            name=name, number=number, day=number % 28 + 1, uuid=uuid.UUID(int=number, version=4)
        )
        return text.ljust(least, "x")[:most]


def _alternatives(schema: Schema) -> list[Schema]:
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    options: list[Any] = schema.get("anyOf") or schema.get("oneOf") or []
    return [shared | each for each in options if isinstance(each, dict)]

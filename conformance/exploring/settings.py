"""The arguments of `explore` that shape a run: checked, turned into a script, and kept with a finding."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from ...simulator.application.script import Answer, Script
from ...spec.errors import BadInput
from .files import Kept, as_setting

Settings = dict[str, Any]

_TYPES: dict[str, tuple[type, str]] = {
    "turns": (list, "a list of inputs"),
    "answers": (list, "a list of answers"),
    "config": (dict, "a JSON object"),
    "context": (object, ""),
    "ignore": (list, "a list of state keys"),
    "sync": (bool, "true or false"),
    "durability": (str, '"sync", "async" or "exit"'),
    "max_steps": (int, "a whole number above 0"),
    "max_interrupts": (int, "a whole number above 0"),
}


def list_answers(answers: Mapping[str, Any] | Sequence[Answer] | None, *fallback: Any) -> list[Answer]:
    """A mapping goes from a node to its reply, or to an `Answer` that holds alternatives."""
    if isinstance(answers, Mapping):
        listed = [_for_node(node, reply) for node, reply in answers.items()]
    else:
        listed = list(answers or ())
    if not all(isinstance(each, Answer) for each in cast(list[object], listed)):
        raise BadInput("answers takes a list of Answer, or a dict from node names to replies")
    return [*listed, *(_for_node(None, reply) for reply in fallback)]


def _for_node(node: str | None, reply: Any) -> Answer:
    if isinstance(reply, Answer):
        return Answer(*reply.replies, node=node or reply.node, payload=reply.payload)
    return Answer(reply, node=node)


def to_script(settings: Settings, *, keeps_steps: bool) -> Script:
    for name, value in settings.items():
        if name not in _TYPES:
            raise BadInput(f"there is no setting {name!r}")
        kind, wording = _TYPES[name]
        if not isinstance(value, kind) or not _is_in_range(name, value):
            raise BadInput(f"{name} must be {wording}, not {repr(value)[:60]}")
    if not isinstance(settings.get("config", {}).get("configurable", {}), dict):
        raise BadInput("config.configurable must be a JSON object")
    fields = {name: value for name, value in settings.items() if name != "ignore"}
    fields |= {"turns": tuple(settings.get("turns", [{}])), "answers": tuple(settings.get("answers", ()))}
    return Script(**fields, keeps_steps=keeps_steps)


def _is_in_range(name: str, value: Any) -> bool:
    if name == "durability":
        return value in ("sync", "async", "exit")
    if name == "ignore":
        return all(isinstance(each, str) for each in value)
    return value > 0 if name.startswith("max_") else name != "turns" or bool(value)


def written_down(settings: Settings, scrub: Callable[[str], str]) -> tuple[dict[str, str], tuple[str, ...]]:
    """Those that a file can hold, and the names of the rest."""
    plain = dict(settings)
    if "answers" in plain:
        plain["answers"] = [[list(each.replies), each.node, each.payload] for each in plain["answers"]]
    texts = {name: as_setting(name, value, scrub) for name, value in plain.items()}
    return {name: text for name, text in texts.items() if text}, tuple(
        name for name in texts if not texts[name]
    )


def completed_from(kept: Kept, given: Settings, path: Path) -> Settings:
    if missing := [name for name in kept.withheld if name not in given]:
        names = " and ".join("input" if name == "turns" else name for name in missing)
        raise BadInput(f"{path} does not hold the {names} that it was found with; give that again")
    settings = {name: json.loads(text) for name, text in kept.settings.items()}
    try:
        if "answers" in settings:
            listed = settings["answers"]
            settings["answers"] = [
                Answer(*replies, node=node, payload=text and str(text)) for replies, node, text in listed
            ]
    except (TypeError, ValueError):
        raise BadInput(
            f"{path}, at $.settings.answers: expected a list of [replies, node, payload]"
        ) from None
    return settings | given

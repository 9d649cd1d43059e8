"""What a fake model says, in no provider's words."""

import json
from typing import Any

from attrs import frozen

from ...choices import Choices
from .schemas import Schema, instance

MAX_PARALLEL_CALLS = 3
# How likely a model is to call tools, by the rounds of calls since the user last spoke. Then it stops.
_CALL_CHANCES = (0.85, 0.4, 0.2)
_PIECE = 8


@frozen(kw_only=True)
class Prompt:
    # Those that may be called, each with the schema of its arguments.
    tools: dict[str, Schema]
    must_call: bool
    parallel: bool
    rounds: int
    # What the text has to fit.
    output: Schema | None


@frozen
class ToolCall:
    id: str
    name: str
    arguments: Any


@frozen
class Reply:
    id: str
    text: str = ""
    calls: tuple[ToolCall, ...] = ()


def choose_reply(prompt: Prompt, choices: Choices, serial: str) -> Reply:
    if names := _tools_to_call(prompt, choices):
        calls = [
            ToolCall(f"{serial}{place}", name, instance(prompt.tools[name], choices))
            for place, name in enumerate(names)
        ]
        return Reply(serial, calls=tuple(calls))
    if prompt.output is not None:
        return Reply(serial, json.dumps(instance(prompt.output, choices)))
    return Reply(serial, f"This is fake reply {choices.below(10**6)}.")


def _tools_to_call(prompt: Prompt, choices: Choices) -> list[str]:
    chance = _CALL_CHANCES[prompt.rounds] if prompt.rounds < len(_CALL_CHANCES) else 0
    if not prompt.tools or not (prompt.must_call or choices.chance(chance)):
        return []
    # A lone tool that must be called is how structured output is asked for.
    several = prompt.parallel and not (prompt.must_call and len(prompt.tools) == 1)
    count = choices.between(1, MAX_PARALLEL_CALLS) if several else 1
    return [choices.pick(sorted(prompt.tools)) for _ in range(count)]


def count_rounds(speakers: list[str]) -> int:
    """`speakers` has "user" for each message from the user and "tool" for each result of a call."""
    rounds, last = 0, ""
    for speaker in speakers:
        rounds = 0 if speaker == "user" else rounds + (speaker == "tool" != last)
        last = speaker
    return rounds


def pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]

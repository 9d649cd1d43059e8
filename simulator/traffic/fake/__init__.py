"""Stands in for OpenAI- and Anthropic-style providers, answering from the request's own schemas."""

import json
import re
from types import ModuleType

import xxhash

from ...choices import Choices
from ..matching import Api, Normal
from ..messages import Response, json_response
from ..recording import Turn
from . import anthropic_messages, openai_chat, openai_responses
from .embeddings import embed
from .replies import choose_reply

# Each has `read_prompt(body)` and `respond(body, reply)`.
_DIALECTS: dict[Api | None, ModuleType] = {
    "chat": openai_chat,
    "responses": openai_responses,
    "messages": anthropic_messages,
}
# Times of day, Unix times and uuids. A retry changes them, and must not change the reply.
_INCIDENTAL = re.compile(
    r"\d\d?:\d\d(:\d\d(\.\d+)?)?|\b1\d{9,12}(\.\d+)?\b|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
)


def fake_response(request: Normal, turn: Turn, seed: int) -> Response:
    """The same seed and request give the same choices, whatever else has been asked."""
    body = json.loads(request.body)
    if request.api == "embeddings":
        return embed(body)
    if request.api == "count_tokens":
        return json_response({"input_tokens": len(request.body) // 4})
    dialect = _DIALECTS[request.api]
    asked = f"{seed} {_INCIDENTAL.sub('', request.body)}"
    # A node that asks again, say for want of a tool call, must not be told the same for ever.
    choices = Choices.from_seed(xxhash.xxh64_intdigest(f"{asked} {turn.nth}".encode()))
    # Real providers never give one id twice, and both message lists and the ledger go by ids.
    serial = xxhash.xxh64_hexdigest(f"{asked} {turn}".encode())
    return dialect.respond(body, choose_reply(dialect.read_prompt(body), choices, serial))

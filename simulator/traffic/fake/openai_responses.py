"""OpenAI's responses."""

import json
from collections.abc import Iterator
from typing import Any

from ..messages import Response, event_stream, json_response
from .openai_chat import openai_prompt
from .replies import Prompt, Reply, pieces

_USAGE = {
    "input_tokens": 10,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens": 10,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 20,
}


def read_prompt(body: dict[str, Any]) -> Prompt:
    items: list[Any] = [] if isinstance(body["input"], str) else body["input"]
    return openai_prompt(
        body,
        speakers=[
            "tool" if each.get("type") == "function_call_output" else each.get("role") for each in items
        ],
        output=body.get("text", {}).get("format", {}),
    )


def respond(body: dict[str, Any], reply: Reply) -> Response:
    response: dict[str, Any] = {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": 0,
        "model": body.get("model", "fake"),
        "status": "completed",
        "output": list(_items(reply)),
        "parallel_tool_calls": True,
        "text": body.get("text", {"format": {"type": "text"}}),
        "tool_choice": "auto",
        "tools": [],
        "usage": _USAGE,
    }
    if not body.get("stream"):
        return json_response(response)
    return event_stream(event | {"sequence_number": n} for n, event in enumerate(_events(response)))


def _items(reply: Reply) -> Iterator[dict[str, Any]]:
    if reply.text:
        yield {
            "type": "message",
            "id": f"msg_{reply.id}",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": reply.text, "annotations": []}],
        }
    for call in reply.calls:
        yield {
            "type": "function_call",
            "id": f"fc_{call.id}",
            "call_id": f"call_{call.id}",
            "name": call.name,
            "arguments": json.dumps(call.arguments),
            "status": "completed",
        }


def _events(response: dict[str, Any]) -> Iterator[dict[str, Any]]:
    begun: dict[str, Any] = {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": response | begun}
    for index, item in enumerate(response["output"]):
        is_text = item["type"] == "message"
        empty: dict[str, Any] = {"content": []} if is_text else {"arguments": ""}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        for event in _text_events(item["content"][0]) if is_text else _argument_events(item["arguments"]):
            yield event | {"output_index": index, "item_id": item["id"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _text_events(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "response.content_part.added", "content_index": 0, "part": part | {"text": ""}}
    for piece in pieces(part["text"]):
        yield {"type": "response.output_text.delta", "content_index": 0, "delta": piece, "logprobs": []}
    yield {"type": "response.output_text.done", "content_index": 0, "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", "content_index": 0, "part": part}


def _argument_events(arguments: str) -> Iterator[dict[str, Any]]:
    for piece in pieces(arguments):
        yield {"type": "response.function_call_arguments.delta", "delta": piece}
    yield {"type": "response.function_call_arguments.done", "arguments": arguments}

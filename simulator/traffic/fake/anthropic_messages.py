"""Anthropic's messages."""

import json
from collections.abc import Iterator
from typing import Any

from ..messages import Response, event_stream, json_response
from .replies import Prompt, Reply, count_rounds, pieces


def read_prompt(body: dict[str, Any]) -> Prompt:
    choice: dict[str, Any] = body.get("tool_choice") or {"type": "auto"}
    output = body.get("output_config", {}).get("format") or body.get("output_format")
    return Prompt(
        tools={
            tool["name"]: tool["input_schema"]
            for tool in body.get("tools") or ()
            if "input_schema" in tool
            and choice["type"] != "none"
            and choice.get("name") in (None, tool["name"])
        },
        must_call=choice["type"] in ("any", "tool"),
        parallel=not choice.get("disable_parallel_tool_use"),
        rounds=count_rounds([_speaker(message) for message in body["messages"]]),
        output=output.get("schema") if output else None,
    )


def _speaker(message: dict[str, Any]) -> str:
    blocks: list[Any] = [] if isinstance(message["content"], str) else message["content"]
    return "tool" if any(block.get("type") == "tool_result" for block in blocks) else message["role"]


def respond(body: dict[str, Any], reply: Reply) -> Response:
    blocks: list[dict[str, Any]] = [{"type": "text", "text": reply.text}] if reply.text else []
    for call in reply.calls:
        blocks.append(
            {"type": "tool_use", "id": f"toolu_{call.id}", "name": call.name, "input": call.arguments}
        )
    message = {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": blocks,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 10, "output_tokens": 10},
    }
    return event_stream(_events(message)) if body.get("stream") else json_response(message)


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        empty: dict[str, Any]
        if block["type"] == "text":
            empty, kind, name, text = {"text": ""}, "text_delta", "text", block["text"]
        else:
            empty, kind, name, text = (
                {"input": dict[str, Any]()},
                "input_json_delta",
                "partial_json",
                json.dumps(block["input"]),
            )
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for piece in pieces(text):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, name: piece}}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}

"""OpenAI's chat completions, which many other providers speak too."""

import json
from collections.abc import Iterator
from typing import Any

from ..messages import Response, event_stream, json_response
from .replies import Prompt, Reply, count_rounds, pieces

_USAGE = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}


def read_prompt(body: dict[str, Any]) -> Prompt:
    wanted = body.get("response_format") or dict[str, Any]()
    return openai_prompt(
        body,
        speakers=[message.get("role") for message in body["messages"]],
        output=wanted | wanted.get("json_schema", {}),
    )


def openai_prompt(body: dict[str, Any], *, speakers: list[str], output: dict[str, Any]) -> Prompt:
    """Chat completions wrap a function in a field of that name, and responses do not."""
    functions = [tool.get("function", tool) for tool in body.get("tools") or () if tool["type"] == "function"]
    tools: dict[str, Any] = {each["name"]: each.get("parameters") or {"type": "object"} for each in functions}
    choice: Any = body.get("tool_choice") or "auto"
    if not isinstance(choice, str):
        named = [
            each.get("function", each).get("name")
            for each in choice.get("allowed_tools", choice).get("tools", [choice])
        ]
        tools = {name: tools[name] for name in named if name in tools}
        choice = choice.get("allowed_tools", choice).get("mode", "required")
    return Prompt(
        tools={} if choice == "none" else tools,
        must_call=choice in ("required", "any"),
        parallel=body.get("parallel_tool_calls") is not False,
        rounds=count_rounds(speakers),
        output={"type": "object"} if output.get("type") == "json_object" else output.get("schema"),
    )


def respond(body: dict[str, Any], reply: Reply) -> Response:
    head = {"id": f"chatcmpl-{reply.id}", "created": 0, "model": body.get("model", "fake")}
    finish = "tool_calls" if reply.calls else "stop"
    calls: list[dict[str, Any]] = [
        {
            "id": f"call_{call.id}",
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for call in reply.calls
    ]
    if body.get("stream"):
        choices: list[dict[str, Any]] = [
            {"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(reply.text, calls)
        ]
        choices.append({"index": 0, "delta": {}, "finish_reason": finish})
        head["object"] = "chat.completion.chunk"
        chunks = [head | {"choices": [choice]} for choice in choices]
        return event_stream([*chunks, head | {"choices": [], "usage": _USAGE}], end="data: [DONE]\n\n")
    message = {"role": "assistant", "content": reply.text or None} | ({"tool_calls": calls} if calls else {})
    choices = [{"index": n, "message": message, "finish_reason": finish} for n in range(body.get("n") or 1)]
    return json_response(head | {"object": "chat.completion", "choices": choices, "usage": _USAGE})


def _deltas(text: str, calls: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    yield {"role": "assistant", "content": ""}
    for piece in pieces(text):
        yield {"content": piece}
    for index, call in enumerate(calls):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}

"""A chat model whose reply depends on its input alone, so a rerun or another order gets the same."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from xxhash import xxh3_64_intdigest

from ..simulator.choices import Choices
from ..simulator.traffic.fake.schemas import instance

Calls = Sequence[tuple[str, dict[str, Any]]]
Reply = str | Calls | AIMessage


class FakeChatModel(BaseChatModel):
    """A reply is text, a list of `(tool, arguments)` to call, or a whole message.

    `replies` is a function of the messages, or a dict from text in the user's last message to the reply.
    Where it gives none, the model calls each tool once with made-up arguments, and then repeats the results.
    Like the real providers, it rejects a history in which a tool call has no result.
    """

    replies: dict[str, Any] | Callable[[list[BaseMessage]], Any] | None = None
    # Seconds, which are virtual under `explore`. The wait is where the model can be overtaken, or fail.
    latency: float = 0.01

    @property
    def _llm_type(self) -> str:
        return "pregelsim-fake"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **_: Any) -> Any:
        return self.bind(
            tools=[convert_to_openai_tool(tool)["function"] for tool in tools], tool_choice=tool_choice
        )

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **bound: Any
    ) -> ChatResult:
        time.sleep(self.latency)
        return self._answer(messages, bound)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **bound: Any
    ) -> ChatResult:
        await asyncio.sleep(self.latency)
        return self._answer(messages, bound)

    def _answer(self, messages: list[BaseMessage], bound: dict[str, Any]) -> ChatResult:
        _require_results(messages)
        # Only the user's words and the length: a tool's result may hold a time or an id.
        asked = [each.text for each in messages if isinstance(each, HumanMessage)]
        seed = xxh3_64_intdigest(ascii((asked, len(messages))).encode())
        reply = self._scripted(messages, asked[-1] if asked else "")
        reply = _made_up(messages, bound, seed) if reply is None else reply
        if isinstance(reply, str):
            reply = AIMessage(reply)
        elif not isinstance(reply, AIMessage):
            calls = [
                ToolCall(name=name, args=dict(args), id=f"call_{seed:x}_{at}")
                for at, (name, args) in enumerate(reply)
            ]
            reply = AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply.model_copy(deep=True))])

    def _scripted(self, messages: list[BaseMessage], asked: str) -> Reply | None:
        if callable(self.replies):
            return cast(Reply | None, self.replies(messages))
        if messages and isinstance(messages[-1], ToolMessage):
            return None
        return next((reply for text, reply in (self.replies or {}).items() if text in asked), None)


def _made_up(messages: list[BaseMessage], bound: dict[str, Any], seed: int) -> Reply:
    tools: list[dict[str, Any]] = bound.get("tools") or []
    results: list[str] = []
    for message in reversed(messages):
        if not isinstance(message, ToolMessage):
            break
        results.insert(0, message.text)
    if choice := bound.get("tool_choice"):
        # Structured output comes this way, and its schema is the last of the tools.
        named = [tool for tool in tools if tool["name"] == choice]
        tools = (
            tools
            if choice == "auto"
            else []
            if choice == "none"
            else named or (tools[-1:] if results else tools[:-1] or tools)
        )
    if tools and (not results or choice not in (None, "auto")):
        choices = Choices.from_seed(seed)
        return [
            (tool["name"], instance(tool.get("parameters", {"type": "object"}), choices)) for tool in tools
        ]
    return "\n".join(results) if results else f"Reply to: {messages[-1].text if messages else ''}"


def _require_results(messages: list[BaseMessage]) -> None:
    answered = {each.tool_call_id for each in messages if isinstance(each, ToolMessage)}
    for message in messages:
        for call in message.tool_calls if isinstance(message, AIMessage) else ():
            if call["id"] not in answered:
                raise ValueError(
                    f"the call of {call['name']} is followed by no tool message, which providers reject"
                )

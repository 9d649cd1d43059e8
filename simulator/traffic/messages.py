"""HTTP requests and responses, apart from any library."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from attrs import field, frozen

# They describe one transfer. Our bodies are whole and decoded.
_FRAMING = {"connection", "content-encoding", "content-length", "keep-alive", "transfer-encoding"}
_EVENT_END = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)")

Headers = tuple[tuple[str, str], ...]


def _lowered(headers: Iterable[tuple[str, str]]) -> Headers:
    return tuple((name.lower(), value) for name, value in headers)


def _unframed(headers: Iterable[tuple[str, str]]) -> Headers:
    return tuple(header for header in _lowered(headers) if header[0] not in _FRAMING)


def header(headers: Headers, name: str) -> str:
    return next((value for found, value in headers if found == name), "")


def as_text(body: bytes) -> str:
    """Any bytes survive the way there and back."""
    return body.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


@frozen
class Request:
    method: str
    url: str
    headers: Headers = field(default=(), converter=_lowered)
    body: bytes = b""

    @property
    def address(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


@frozen
class Response:
    status: int
    headers: Headers = field(default=(), converter=_unframed)
    body: bytes = b""
    # Whether the connection breaks half-way through the body.
    cut: bool = False

    @property
    def is_stream(self) -> bool:
        return header(self.headers, "content-type").startswith("text/event-stream")

    def chunks(self) -> list[bytes]:
        """What reaches the client. A stream comes event by event."""
        if not self.is_stream:
            return [self.body[: len(self.body) // 2] if self.cut else self.body]
        events = [event for event in _EVENT_END.split(self.body) if event]
        return events[: len(events) // 2] if self.cut else events


def json_response(data: object, status: int = 200) -> Response:
    return Response(status, [("content-type", "application/json")], json.dumps(data).encode())


def event_stream(events: Iterable[dict[str, Any]], *, end: str = "") -> Response:
    """Server-sent events, each named after its `type` if it has one."""
    text = "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
    return Response(200, [("content-type", "text/event-stream")], (text + end).encode())

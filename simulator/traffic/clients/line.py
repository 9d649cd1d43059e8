"""What the mock transports are connected to."""

from collections.abc import Callable
from typing import Protocol

from ..messages import Request, Response

# Sends the request for real, with the client's own TLS and proxy settings. It needs an OS thread of its own.
Forward = Callable[[], Response]


class Line(Protocol):
    def send(self, request: Request, forward: Forward) -> Response: ...

    async def asend(self, request: Request, forward: Forward) -> Response: ...

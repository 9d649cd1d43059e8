"""aiohttp, which the async side of many search tools uses."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from typing import Any

from ..messages import Request, Response
from ..tap import Tap
from .line import Line
from .wire import RequestReader, response_bytes


def tap_connector(aiohttp: Any, tap: Tap, line: Line) -> None:
    async def connect(_real: Any, connector: Any, original: Any, *_: object) -> Any:
        async def forward(request: Request) -> Response:
            headers = [each for each in request.headers if each[0] != "transfer-encoding"]
            async with (
                aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=connector._ssl)) as session,
                session.request(
                    request.method,
                    original.url,
                    headers=headers,
                    data=request.body or None,
                    allow_redirects=False,
                    ssl=original.ssl,
                    proxy=original.proxy,
                    proxy_headers=original.proxy_headers,
                ) as response,
            ):
                return Response(response.status, response.headers.items(), await response.read())

        def answer(request: Request) -> Awaitable[Response]:
            return line.asend(request, lambda: asyncio.run(forward(request)))

        protocol = connector._factory()
        protocol.connection_made(_Transport(protocol, original.url.scheme, answer))
        return protocol

    tap.divert(aiohttp.TCPConnector, "_create_connection", connect)


class _Transport(asyncio.Transport):
    """Takes one request, delivers its answer and closes."""

    def __init__(self, protocol: Any, scheme: str, answer: Callable[[Request], Awaitable[Response]]) -> None:
        super().__init__()
        self._client = protocol
        self._answer = answer
        self._reader = RequestReader(scheme)
        self._loop = asyncio.get_running_loop()
        self._context = contextvars.copy_context()
        self._serving: asyncio.Task[None] | None = None
        self._closing = False

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._reader.feed(bytes(data))
        if self._reader.request is not None and self._serving is None:
            self._serving = self._loop.create_task(self._serve(self._reader.request), context=self._context)

    async def _serve(self, request: Request) -> None:
        try:
            self._client.data_received(response_bytes(await self._answer(request)))
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            self._client.set_exception(error)
        self.close()

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            if self._serving is not None:
                self._serving.cancel()
            self._loop.call_soon(self._client.connection_lost, None)

    abort = close

    def is_closing(self) -> bool:
        return self._closing

    def pause_reading(self) -> None:
        """The whole answer comes at once."""

    resume_reading = pause_reading

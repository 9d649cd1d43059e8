"""httpx and its fork httpx2, which the OpenAI and Anthropic SDKs are built on."""

import asyncio
import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

from ..messages import Request, Response
from ..tap import Tap
from .line import Line


def tap_transports(httpx: Any, tap: Tap, line: Line) -> None:
    class Body(httpx.SyncByteStream, httpx.AsyncByteStream):
        def __init__(self, response: Response) -> None:
            self._response = response

        def __iter__(self) -> Iterator[bytes]:
            yield from self._response.chunks()
            if self._response.cut:
                raise httpx.RemoteProtocolError("the connection was closed before the end of the body")

        async def __aiter__(self) -> AsyncIterator[bytes]:
            for chunk in self:
                yield chunk

    def theirs(response: Response) -> Any:
        headers = [(name, value.encode()) for name, value in response.headers]
        return httpx.Response(response.status, headers=headers, stream=Body(response))

    def handle(real: Any, transport: Any, request: Any) -> Any:
        def forward() -> Response:
            response = real(transport, request)
            try:
                return _response(response, response.read())
            finally:
                response.close()

        return theirs(line.send(_request(request, request.read()), forward))

    async def handle_async(real: Any, transport: Any, request: Any) -> Any:
        async def forward() -> Response:
            # Its connections belong to a loop that ends with this call. The pool stays usable.
            async with transport:
                response = await real(transport, request)
                return _response(response, await response.aread())

        ours = _request(request, await request.aread())
        return theirs(await line.asend(ours, lambda: asyncio.run(forward())))

    # Applications build a client in every node, and reading the trusted certificates costs half a run.
    usual_context = functools.cache(httpx.create_ssl_context)

    def build(real: Any, transport: Any, *args: Any, **options: Any) -> None:
        if not args and options.get("verify", True) is True and not options.get("cert"):
            options["verify"] = usual_context(trust_env=options.get("trust_env", True))
        real(transport, *args, **options)

    tap.divert(httpx.HTTPTransport, "__init__", build)
    tap.divert(httpx.AsyncHTTPTransport, "__init__", build)
    tap.divert(httpx.HTTPTransport, "handle_request", handle)
    tap.divert(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)


def _request(request: Any, body: bytes) -> Request:
    return Request(request.method, str(request.url), request.headers.multi_items(), body)


def _response(response: Any, body: bytes) -> Response:
    return Response(response.status_code, response.headers.multi_items(), body)

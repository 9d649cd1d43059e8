"""`http.client` and what is built on it: urllib, urllib3 and requests, which most search tools use."""

import functools
import http.client
import io
from collections.abc import Callable
from typing import Any

import urllib3

from ..messages import Response
from ..tap import Tap
from .line import Line
from .wire import RequestReader, response_bytes


def tap_connections(module: Any, tap: Tap, line: Line) -> None:
    for scheme, connection in (("http", module.HTTPConnection), ("https", module.HTTPSConnection)):
        tap.divert(connection, "connect", functools.partial(_connect, line, scheme))


def tap_urllib3(module: Any, tap: Tap, line: Line) -> None:
    tap_connections(module.connection, tap, line)


def _connect(line: Line, scheme: str, real: Callable[[Any], None], connection: Any) -> None:
    connection.sock = _Socket(line, scheme, functools.partial(_round_trip, real, connection))
    # Or urllib3 warns of a certificate that it never saw.
    connection.is_verified = True


class _Socket:
    """Takes one request, and answers it when the client begins to read."""

    def __init__(self, line: Line, scheme: str, round_trip: Callable[[str, bytes], Response]) -> None:
        self._line = line
        self._round_trip = round_trip
        self._reader = RequestReader(scheme)
        self._sent = bytearray()

    def sendall(self, data: bytes) -> None:
        self._sent += data
        self._reader.feed(bytes(data))

    def makefile(self, *_: object) -> io.BufferedReader:
        if (request := self._reader.request) is None:
            raise ConnectionError("the request is not complete")
        forward = functools.partial(self._round_trip, request.method, bytes(self._sent))
        return io.BufferedReader(_Incoming(lambda: self._line.send(request, forward)))

    def _ignore(self, *_: object) -> None:
        pass

    close = settimeout = setsockopt = shutdown = _ignore


class _Incoming(io.RawIOBase):
    """Waits at the first read, since `http.client` is not ready for an error any sooner."""

    def __init__(self, receive: Callable[[], Response]) -> None:
        self._data = functools.cache(lambda: io.BytesIO(response_bytes(receive())))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._data().readinto(buffer)


def _round_trip(connect: Callable[[Any], None], connection: Any, method: str, sent: bytes) -> Response:
    ours, connection.sock = connection.sock, None
    try:
        connect(connection)
        real: Any = connection.sock
        with real, http.client.HTTPResponse(real, method=method) as response:
            real.sendall(sent)
            response.begin()
            encoding = {"content-encoding": response.getheader("content-encoding", "")}
            body = urllib3.HTTPResponse(io.BytesIO(response.read()), encoding).data
            return Response(response.status, response.getheaders(), body or b"")
    finally:
        connection.sock = ours

"""HTTP/1.1 as bytes, for the libraries that are met at their socket."""

from http.client import responses

import h11

from ..messages import Request, Response, header

MAX_HEAD_BYTES = 2**24


class RequestReader:
    def __init__(self, scheme: str) -> None:
        self._scheme = scheme
        self._parser = h11.Connection(h11.SERVER, MAX_HEAD_BYTES)
        self._head: h11.Request | None = None
        self._body = bytearray()
        # Set once all of it has come.
        self.request: Request | None = None

    def feed(self, data: bytes) -> None:
        if data:
            self._parser.receive_data(data)
        while self.request is None and (event := self._parser.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Request):
                self._head = event
            elif isinstance(event, h11.Data):
                self._body += event.data
            else:
                self.request = self._whole()

    def _whole(self) -> Request:
        assert self._head is not None
        headers = tuple((name.decode(), value.decode("latin-1")) for name, value in self._head.headers)
        target = self._head.target.decode()
        # A proxy is sent the whole URL.
        url = f"{self._scheme}://{header(headers, 'host')}{target}" if target.startswith("/") else target
        return Request(self._head.method.decode(), url, headers, bytes(self._body))


def response_bytes(response: Response) -> bytes:
    lines = [
        f"HTTP/1.1 {response.status} {responses.get(response.status, '')}",
        *(f"{name}: {value}" for name, value in response.headers),
        f"content-length: {len(response.body)}",
        "connection: close",
    ]
    return "\r\n".join(lines).encode("latin-1", "replace") + b"\r\n\r\n" + b"".join(response.chunks())

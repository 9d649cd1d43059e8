"""Mock transports for the HTTP libraries in use. They sit under retries, redirects and authentication."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec

from ..tap import Tap
from . import aiohttp_connector, http_client, httpx_transport
from .line import Forward, Line

__all__ = ["Forward", "Line", "intercepting"]

_LIBRARIES = {
    "http.client": http_client.tap_connections,
    "urllib3": http_client.tap_urllib3,
    "httpx": httpx_transport.tap_transports,
    "httpx2": httpx_transport.tap_transports,
    "aiohttp": aiohttp_connector.tap_connector,
}


@contextmanager
def intercepting(line: Line) -> Generator[None]:
    """Hand the requests that are made in a World to `line`."""
    with ExitStack() as undo:
        tap = Tap(undo)
        for name, install in _LIBRARIES.items():
            if find_spec(name):
                install(import_module(name), tap, line)
        yield

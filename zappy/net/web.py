"""A small HTTP server, bounded like every other listener."""

from collections.abc import Callable
from typing import Any

from twisted.internet.interfaces import IAddress
from twisted.protocols.policies import ProtocolWrapper, WrappingFactory
from twisted.web.resource import NoResource, Resource
from twisted.web.server import Request, Site

MAX_CONNECTIONS = 128
IDLE_SECONDS = 20
#: Over a connection's whole life.
MAX_RECEIVED_BYTES = 1024 * 1024


class Page(Resource):
    """Answers GET with what `make` returns, on the reactor's thread."""

    isLeaf = True

    def __init__(self, content_type: str, make: Callable[[Request], bytes]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._content_type = content_type
        self._make = make

    def render_GET(self, request: Request) -> bytes:
        request.setHeader("Content-Type", self._content_type)
        request.setHeader("Cache-Control", "no-store")
        request.setHeader("X-Content-Type-Options", "nosniff")
        return self._make(request)


class Root(Resource):
    """Gives whatever is no child of its own to `fallback`."""

    fallback: Resource | None = None

    def getChild(self, path: bytes, request: Request) -> Any:
        return self.fallback or NoResource()


class _MeteredConnection(ProtocolWrapper):
    """Twisted would store a request's body or a WebSocket message of any size."""

    _received = 0

    def dataReceived(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_RECEIVED_BYTES:
            self.abortConnection()
        else:
            self.wrappedProtocol.dataReceived(data)


class _QuietSite(Site):
    noisy = False
    displayTracebacks = False

    def log(self, request: Any) -> None:
        """No access log: a scraper would fill the game's."""


class BoundedSite(WrappingFactory[_MeteredConnection]):
    noisy = False
    protocol = _MeteredConnection

    def __init__(self, root: Resource, reactor: Any) -> None:
        super().__init__(_QuietSite(root, timeout=IDLE_SECONDS, reactor=reactor))  # type: ignore[no-untyped-call]

    def buildProtocol(self, addr: IAddress | None) -> Any:
        return super().buildProtocol(addr) if len(self.protocols) < MAX_CONNECTIONS else None

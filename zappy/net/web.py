"""A small HTTP server for requests without a body, bounded like every other listener."""

from collections.abc import Callable
from typing import Any

from twisted.internet.interfaces import IAddress
from twisted.web.http import HTTPChannel
from twisted.web.resource import Resource
from twisted.web.server import Request, Site

MAX_CONNECTIONS = 128
IDLE_SECONDS = 20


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


class _BodilessRequest(Request):
    """Twisted would store a body of any size before asking what it is for."""

    def handleContentChunk(self, data: bytes) -> None:
        channel: HTTPChannel = self.channel
        assert channel.transport is not None
        channel.transport.abortConnection()  # type: ignore[attr-defined]


class BoundedSite(Site):
    noisy = False

    def __init__(self, root: Resource, reactor: Any) -> None:
        super().__init__(root, _BodilessRequest, timeout=IDLE_SECONDS, reactor=reactor)  # type: ignore[no-untyped-call]
        self._channels: list[Any] = []

    def buildProtocol(self, addr: IAddress | None) -> Any:
        # A WebSocket takes its transport away from the channel, and Twisted tells nobody when
        # a connection ends, so ask the transports.
        self._channels = [each for each in self._channels if _is_connected(each)]
        if len(self._channels) >= MAX_CONNECTIONS:
            return None
        channel = super().buildProtocol(addr)  # type: ignore[no-untyped-call]
        self._channels.append(channel)
        return channel

    def log(self, request: Any) -> None:
        """No access log: a scraper would fill the game's."""


def _is_connected(channel: Any) -> bool:
    transport = channel.transport
    return bool(getattr(transport, "transport", transport).connected)

"""A small HTTP server, bounded like every other listener."""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from twisted.internet.interfaces import IPushProducer
from twisted.protocols.policies import ProtocolWrapper, WrappingFactory
from twisted.python.failure import Failure
from twisted.web.resource import NoResource, Resource
from twisted.web.server import Request, Site
from zope.interface import implementer

from zappy.net.reactor import IReactor
from zappy.net.timer import Timer

#: When there are more, the one that has been quiet longest is closed, but never a WebSocket.
MAX_CONNECTIONS = 160
#: Fewer, so that there is always room for /healthz.
MAX_WEBSOCKETS = 128
IDLE_SECONDS = 20
#: Over a connection's whole life.
MAX_RECEIVED_BYTES = 1024 * 1024
#: For all connections together. The one with the most goes first, unless it alone has any.
MAX_UNSENT_BYTES = 32 * 1024 * 1024

_END_OF_HEADERS = b"\r\n\r\n"
_UPGRADE = b"HTTP/1.1 101 "


class ComputedPage(Resource):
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


@implementer(IPushProducer)
class _Valve(NamedTuple):
    """Stands between a transport and its producer, to tell a connection when it is paused."""

    producer: Any
    on_change: Callable[[bool], None]

    def pauseProducing(self) -> None:
        self.on_change(True)
        self.producer.pauseProducing()

    def resumeProducing(self) -> None:
        self.on_change(False)
        self.producer.resumeProducing()

    def stopProducing(self) -> None:
        self.producer.stopProducing()


class _BoundedConnection(ProtocolWrapper):
    """Gives Twisted one request a reactor turn, and none while an answer is left unread.

    Twisted would store a body or a message of any size, and answer all pipelined requests at once.
    """

    factory: "BoundedSite"

    def __init__(self, factory: Any, wrappedProtocol: Any) -> None:
        super().__init__(factory, wrappedProtocol)
        self.is_websocket = False
        #: What was written since the transport's buffer filled; 0 once that has emptied.
        self.unsent = 0
        self._received = 0
        self._input = bytearray()
        self._blocked = self._cut_off = False
        self._next_turn = Timer(factory.reactor)

    def dataReceived(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_RECEIVED_BYTES:
            self.cut_off()
        elif not self._cut_off:
            self.factory.open.move_to_end(self)
            self._input += data
            if not self._next_turn.pending:
                self._take_turn()

    def _take_turn(self) -> None:
        if self._input and not (self._blocked or self.disconnecting):
            head, end, _ = self._input.partition(_END_OF_HEADERS)
            del self._input[: len(head) + len(end)]
            self.wrappedProtocol.dataReceived(bytes(head + end))
            self._plan_turn()

    def _plan_turn(self) -> None:
        if self._input and not self._blocked and not self._next_turn.pending:
            self._next_turn.start(0, self._take_turn)

    def _set_blocked(self, blocked: bool) -> None:
        self._blocked = blocked
        if not blocked:
            self.unsent = 0
            self._plan_turn()

    def registerProducer(self, producer: Any, streaming: bool) -> None:
        valve = _Valve(producer, self._set_blocked) if streaming else producer
        super().registerProducer(valve, streaming)  # type: ignore[no-untyped-call]

    def writeSequence(self, data: Iterable[bytes]) -> None:
        self.write(b"".join(data))

    def write(self, data: bytes) -> None:
        if data.startswith(_UPGRADE) and not self.is_websocket:
            self.is_websocket = True
            if sum(each.is_websocket for each in self.factory.open) > MAX_WEBSOCKETS:
                self.cut_off()
        if self._cut_off:
            return
        super().write(data)  # type: ignore[no-untyped-call]
        if self._blocked:
            self.unsent += len(data)
            self.factory.limit_unsent()

    def cut_off(self) -> None:
        if not self._cut_off:
            self._forget()
            self.abortConnection()

    def connectionLost(self, reason: Failure) -> None:  # type: ignore[override]
        self._forget()
        super().connectionLost(reason)  # type: ignore[no-untyped-call]

    def _forget(self) -> None:
        self._cut_off = True
        self._input.clear()
        self.factory.open.pop(self, None)
        self._next_turn.cancel()


class _Request(Request):
    def getHeader(self, key: Any) -> Any:
        """Return a header's value even if it is not UTF-8, where Twisted's own would raise."""
        if isinstance(key, str) and (value := super().getHeader(key.encode())) is not None:
            return value.decode(errors="replace")
        return super().getHeader(key)


class _QuietSite(Site):
    noisy = False
    displayTracebacks = False
    requestFactory = _Request

    def log(self, request: Any) -> None:
        """No access log: a scraper would fill the game's."""


class BoundedSite(WrappingFactory[_BoundedConnection]):
    """Serves a resource over HTTP, within the limits at the top of this module."""

    noisy = False
    protocol = _BoundedConnection

    def __init__(self, root: Resource, reactor: IReactor) -> None:
        super().__init__(_QuietSite(root, timeout=IDLE_SECONDS, reactor=reactor))  # type: ignore[no-untyped-call]
        self.reactor = reactor
        #: The one that has been quiet longest comes first.
        self.open: OrderedDict[_BoundedConnection, None] = OrderedDict()

    def registerProtocol(self, p: _BoundedConnection) -> None:
        super().registerProtocol(p)  # type: ignore[no-untyped-call]
        if len(self.open) >= MAX_CONNECTIONS:
            next(each for each in self.open if not each.is_websocket).cut_off()
        self.open[p] = None

    def limit_unsent(self) -> None:
        behind = sorted((each for each in self.open if each.unsent), key=lambda each: each.unsent)
        while len(behind) > 1 and sum(each.unsent for each in behind) > MAX_UNSENT_BYTES:
            behind.pop().cut_off()

"""The viewer over HTTP: its files, closed segments, and a WebSocket of updates."""

import ipaddress
import re
import socket
from collections.abc import Collection
from dataclasses import replace
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from twisted.internet.interfaces import IPushProducer, IReactorTime
from twisted.internet.task import LoopingCall
from twisted.python.failure import Failure
from twisted.web.resource import Resource
from twisted.web.server import Request
from twisted.web.websocket import WebSocketResource
from zope.interface import implementer

from zappy.game.units import MAX_FREQUENCY
from zappy.net.security.origin import Origin
from zappy.server.service import ZappyService
from zappy.server.speed import SpeedControl
from zappy.viewer.caption import Caption
from zappy.viewer.source import ISource, LiveSource
from zappy.viewer.updates import Cursor

STATIC = files("zappy.viewer") / "static"
UPDATE_SECONDS = 0.1
#: A tab that takes nothing for this long is cut off. It reconnects when it wakes.
STALLED_SECONDS = 60
#: A tab hears from us this often even if nothing happens, so that it can tell when we hang.
HEARTBEAT_SECONDS = 1

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_SEGMENT = re.compile(r"/segments/([0-9a-f]+)/([0-9]{1,9})")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::[0-9]+)?")
_SPEED = re.compile(r"freq ([0-9]{1,5})")
_PROXY_HEADERS = (b"Forwarded", b"X-Forwarded-For", b"X-Real-IP")


def static_files() -> dict[str, Traversable]:
    """Return the page's files, by their paths in its folder."""
    found: dict[str, Traversable] = {}
    for entry in STATIC.iterdir():
        if entry.is_dir():
            found |= {f"{entry.name}/{file.name}": file for file in entry.iterdir()}
        else:
            found[entry.name] = entry
    return dict(sorted(found.items()))


@implementer(IPushProducer)
class _Tab:
    """One browser tab's WebSocket. It sends updates for as long as the tab keeps reading."""

    def __init__(self, viewer: "Viewer", connection: Any, origin: Origin) -> None:
        self._speed: SpeedControl | None = viewer.source.speed
        self._origin = origin
        self._studying = viewer.studying
        self._quiet_beats = 0
        self._connection = connection
        self._cursor = Cursor(viewer.source, self._speed is not None and self._speed.allows(origin))
        self._stalled_beats: int | None = None
        self._beat = LoopingCall(self._update)
        self._beat.clock = viewer.reactor

    def negotiationStarted(self, transport: Any) -> None:
        self._socket = transport

    def negotiationFinished(self) -> None:
        # The HTTP channel is still registered as the producer.
        self._socket.detachProducer()
        self._socket.attachProducer(self)
        self._beat.start(UPDATE_SECONDS)

    def _update(self) -> None:
        if self._stalled_beats is None:
            self._quiet_beats += 1
            is_due = self._quiet_beats * UPDATE_SECONDS >= HEARTBEAT_SECONDS
            if update := self._cursor.next_update(even_if_unchanged=is_due):
                self._quiet_beats = 0
                self._socket.sendBytesMessage(update)
        else:
            self._stalled_beats += 1
            if self._stalled_beats * UPDATE_SECONDS > STALLED_SECONDS:
                self._connection.abortConnection()

    def textMessageReceived(self, message: str) -> None:
        match = _SPEED.fullmatch(message)
        if match and self._speed is not None and 1 <= int(match[1]) <= MAX_FREQUENCY:
            self._speed.request("A browser", self._origin, int(match[1]))
        elif message == "studying":
            self._studying.add(self)
        elif message == "watching":
            self._studying.discard(self)

    def bytesMessageReceived(self, data: bytes | bytearray) -> None:
        """A tab sends none."""

    def pongReceived(self, payload: bytes) -> None:
        """We send no pings."""

    def connectionLost(self, reason: Failure) -> None:
        self.stopProducing()

    def pauseProducing(self) -> None:
        self._stalled_beats = self._stalled_beats or 0

    def resumeProducing(self) -> None:
        self._stalled_beats = None

    def stopProducing(self) -> None:
        self._studying.discard(self)
        if self._beat.running:
            self._beat.stop()


class Viewer(Resource):
    """The viewer's web resource. It admits `host_names` beside this computer's own."""

    isLeaf = True

    def __init__(
        self, source: ISource, reactor: IReactorTime, host_names: Collection[str] = ()
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.source = source
        #: The tabs whose user has rewound the game, or has the inspector open.
        self.studying: set[_Tab] = set()
        self.reactor = reactor
        self._host_names = host_names
        self._files = {f"/{name}": file for name, file in static_files().items()}
        self._files["/"] = self._files["/index.html"]

    def buildProtocol(self, request: Request) -> _Tab:
        connection: Any = request.channel.transport
        origin = Origin.of(connection)
        if any(map(request.requestHeaders.hasHeader, _PROXY_HEADERS)):
            # A proxy on this computer passes on requests from anywhere.
            origin = replace(origin, is_this_computer=False)
        return _Tab(self, connection, origin)

    def render_GET(self, request: Request) -> bytes | int:
        host, path = request.getHeader(b"Host") or b"", request.path.decode(errors="replace")
        if not is_own_host(host.decode(errors="replace"), self._host_names):
            return _refuse(request, 403, "Unknown host name. The server's --web-host admits one.")
        if request.getHeader(b"Origin") not in (None, b"http://" + host, b"https://" + host):
            return _refuse(request, 403, "Pages of other sites may not watch this game.")
        if path == "/live":
            return WebSocketResource(self).render_GET(request)
        request.setHeader("Content-Security-Policy", _POLICY)
        request.setHeader("X-Content-Type-Options", "nosniff")
        request.setHeader("Cache-Control", "no-store")
        if match := _SEGMENT.fullmatch(path):
            return self._segment(request, match[1], int(match[2]))
        file = self._files.get(path)
        if file is None or (kind := _TYPES.get(file.name.rpartition(".")[2])) is None:
            return _refuse(request, 404, "No such page.")
        request.setHeader("Content-Type", f"{kind}; charset=utf-8")
        return file.read_bytes()

    def _segment(self, request: Request, game: str, index: int) -> bytes:
        history = self.source.history
        kept = range(history.first_index, history.open.index) if history else ()
        if index in kept and history.id == game:
            request.setHeader("Content-Type", "application/gzip")
            packed: bytes = history.closed[index - history.first_index][1]
            return packed
        # No error: a tab may well ask for what has just been forgotten.
        request.setResponseCode(204)
        return b""


def is_own_host(host: str, host_names: Collection[str] = ()) -> bool:
    """Return whether a Host header names this computer, or one of `host_names`.

    Another site can point a name of its own at this computer, but not an address.
    """
    if not (match := _HOST.fullmatch(host.lower())):
        return False
    try:
        ipaddress.ip_address(match[1] or match[2])
    except ValueError:
        return match[2] in map(str.lower, ("localhost", socket.gethostname(), *host_names))
    return True


def add_viewer(
    service: ZappyService, caption: Caption | None = None, closing_note: str = ""
) -> Viewer:
    """Show the games of a server that has a web port. `closing_note` is shown after each."""
    server = service.server
    source = LiveSource(server, caption, closing_note)
    server.subscribe(source)
    viewer = service.web_root.fallback = Viewer(source, server.reactor, server.settings.web_host)
    return viewer


def _refuse(request: Request, status: int, why: str) -> bytes:
    request.setResponseCode(status)
    request.setHeader("Content-Type", "text/plain")
    return why.encode() + b"\n"

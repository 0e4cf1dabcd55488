"""What a page needs over HTTP: its files, a WebSocket, and a guard against other sites."""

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

from zappy.net.security.origin import Origin

STATIC = files("zappy.viewer") / "static"
#: A tab that takes nothing for this long is cut off. It reconnects when it wakes.
STALLED_SECONDS = 60
#: A tab hears from us this often even if nothing happens, so that it can tell when we hang.
HEARTBEAT_SECONDS = 1

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::[0-9]+)?")
_UNKNOWN_HOST = "Unknown host name. Use an IP address, or a server's --web-host to admit the name."
_PROXY_HEADERS = (b"Forwarded", b"X-Forwarded-For", b"X-Real-IP")


def static_files() -> dict[str, Traversable]:
    """Return the pages' files, by their paths in their folder."""
    found: dict[str, Traversable] = {}
    for entry in STATIC.iterdir():
        if entry.is_dir():
            found |= {f"{entry.name}/{file.name}": file for file in entry.iterdir()}
        else:
            found[entry.name] = entry
    return dict(sorted(found.items()))


@implementer(IPushProducer)
class Tab:
    """One browser tab's WebSocket. It sends updates for as long as the tab keeps reading."""

    update_seconds = 0.1

    def __init__(self, reactor: IReactorTime, request: Request) -> None:
        self._connection: Any = request.channel.transport
        self.origin = Origin.of(self._connection)
        if any(map(request.requestHeaders.hasHeader, _PROXY_HEADERS)):
            # A proxy on this computer passes on requests from anywhere.
            self.origin = replace(self.origin, is_this_computer=False)
        self._quiet_beats = 0
        self._stalled_beats: int | None = None
        self._beat = LoopingCall(self._update)
        self._beat.clock = reactor

    def next_update(self, even_if_unchanged: bool) -> bytes | None:
        raise NotImplementedError

    def textMessageReceived(self, message: str) -> None:
        raise NotImplementedError

    def negotiationStarted(self, transport: Any) -> None:
        self._socket = transport

    def negotiationFinished(self) -> None:
        # The HTTP channel is still registered as the producer.
        self._socket.detachProducer()
        self._socket.attachProducer(self)
        self._beat.start(self.update_seconds)

    def _update(self) -> None:
        if self._stalled_beats is None:
            self._quiet_beats += 1
            is_due = self._quiet_beats * self.update_seconds >= HEARTBEAT_SECONDS
            if update := self.next_update(even_if_unchanged=is_due):
                self._quiet_beats = 0
                self._socket.sendBytesMessage(update)
        else:
            self._stalled_beats += 1
            if self._stalled_beats * self.update_seconds > STALLED_SECONDS:
                self._connection.abortConnection()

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
        if self._beat.running:
            self._beat.stop()


class Page(Resource):
    """Serves one page, at `/`. It admits `host_names` beside this computer's own."""

    isLeaf = True

    def __init__(self, file_name: str, host_names: Collection[str] = ()) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._host_names = host_names
        own = static_files()
        self._files = {f"/{name}": own[name] for name in own if not name.endswith(".html")}
        self._files["/"] = self._files["/index.html"] = own[file_name]

    def buildProtocol(self, request: Request) -> Tab:
        raise NotImplementedError

    def render_GET(self, request: Request) -> bytes | int:
        host, path = request.getHeader(b"Host") or b"", request.path.decode(errors="replace")
        if not is_own_host(host.decode(errors="replace"), self._host_names):
            return _refuse(request, 403, _UNKNOWN_HOST)
        if request.getHeader(b"Origin") not in (None, b"http://" + host, b"https://" + host):
            return _refuse(request, 403, "Pages of other sites may not watch this game.")
        if path == "/live":
            return WebSocketResource(self).render_GET(request)
        request.setHeader("Content-Security-Policy", _POLICY)
        request.setHeader("X-Content-Type-Options", "nosniff")
        request.setHeader("Cache-Control", "no-store")
        return self.render_path(request, path)

    def render_path(self, request: Request, path: str) -> bytes:
        file = self._files.get(path)
        if file is None or (kind := _TYPES.get(file.name.rpartition(".")[2])) is None:
            return _refuse(request, 404, "No such page.")
        request.setHeader("Content-Type", f"{kind}; charset=utf-8")
        return file.read_bytes()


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


def _refuse(request: Request, status: int, why: str) -> bytes:
    request.setResponseCode(status)
    request.setHeader("Content-Type", "text/plain")
    return why.encode() + b"\n"

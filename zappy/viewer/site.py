"""The viewer over HTTP: its files, closed segments, and a WebSocket of updates."""

import re
from collections.abc import Collection

from twisted.internet.interfaces import IReactorTime
from twisted.web.server import Request

from zappy.game.units import MAX_FREQUENCY
from zappy.server.service import ZappyService
from zappy.server.speed import SpeedControl
from zappy.viewer.caption import Caption
from zappy.viewer.pages import Page, Tab
from zappy.viewer.source import BotOutput, ISource, LiveSource
from zappy.viewer.updates import Cursor

_SEGMENT = re.compile(r"/segments/([0-9a-f]+)/([0-9]{1,9})")
_SPEED = re.compile(r"freq ([0-9]{1,5})")


class _ViewersTab(Tab):
    def __init__(self, viewer: "Viewer", request: Request) -> None:
        super().__init__(viewer.reactor, request)
        self._speed: SpeedControl | None = viewer.source.speed
        self._studying = viewer.studying
        can_set_speed = self._speed is not None and self._speed.allows(self.origin)
        self._cursor = Cursor(viewer.source, can_set_speed)

    def next_update(self, even_if_unchanged: bool) -> bytes | None:
        return self._cursor.next_update(even_if_unchanged)

    def textMessageReceived(self, message: str) -> None:
        match = _SPEED.fullmatch(message)
        if match and self._speed is not None and 1 <= int(match[1]) <= MAX_FREQUENCY:
            self._speed.request("A browser", self.origin, int(match[1]))
        elif message == "studying":
            self._studying.add(self)
        elif message == "watching":
            self._studying.discard(self)

    def stopProducing(self) -> None:
        self._studying.discard(self)
        super().stopProducing()


class Viewer(Page):
    """The viewer's web resource. It admits `host_names` beside this computer's own."""

    def __init__(
        self, source: ISource, reactor: IReactorTime, host_names: Collection[str] = ()
    ) -> None:
        super().__init__("index.html", host_names)
        self.source = source
        #: The tabs whose user has rewound the game, or has the inspector open.
        self.studying: set[Tab] = set()
        self.reactor = reactor

    def buildProtocol(self, request: Request) -> Tab:
        return _ViewersTab(self, request)

    def render_path(self, request: Request, path: str) -> bytes:
        if (match := _SEGMENT.fullmatch(path)) is None:
            return super().render_path(request, path)
        history, index = self.source.history, int(match[2])
        kept = range(history.first_index, history.open.index) if history else ()
        if index in kept and history.id == match[1]:
            request.setHeader("Content-Type", "application/gzip")
            packed: bytes = history.closed[index - history.first_index][1]
            return packed
        # No error: a tab may well ask for what has just been forgotten.
        request.setResponseCode(204)
        return b""


def add_viewer(
    service: ZappyService,
    caption: Caption | None = None,
    closing_note: str = "",
    output: BotOutput | None = None,
) -> Viewer:
    """Show the games of a server that has a web port. `closing_note` is shown after each."""
    server = service.server
    source = LiveSource(server, caption, closing_note, output)
    server.subscribe(source)
    viewer = service.web_root.fallback = Viewer(source, server.reactor, server.settings.web_host)
    return viewer

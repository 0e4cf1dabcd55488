"""The opening that AIs and GUIs share: the server greets, and the client says who it is."""

import re

from twisted.logger import Logger

from zappy.base.text import quote
from zappy.net.connections.protocol import LineProtocol
from zappy.server.host import GameHost
from zappy.wire.dialects import KO, Dialect

_HTTP_REQUEST = re.compile(rb"[A-Z]+ \S+ HTTP/1\.[01]")

_log = Logger("zappy.server")


class GreetingProtocol(LineProtocol):
    """Greets a client as soon as the server has started, and hears nothing from it until then."""

    role = "a client with no team"

    def __init__(self, server: GameHost, dialect: Dialect) -> None:
        super().__init__(server.pool)
        self.server = server
        self.dialect = dialect

    def opened(self) -> None:
        self.server.greet_when_started(self._greet)

    def dataReceived(self, data: bytes) -> None:
        if self.server.started:
            self.channel.feed(data)

    def closed(self, why: str) -> None:
        self.server.cancel_greeting(self._greet)

    def refuse_name(self, name: bytes, why: str, always_log: bool = False) -> None:
        """Send ko. In most dialects the connection stays open, and its next line is a new try."""
        self.channel.send(KO + b"\n")
        # Any web page can have the operator's browser post GRAPHIC and sst from this computer.
        if self.dialect.closes_on_refusal or _HTTP_REQUEST.fullmatch(name):
            self.channel.close()
        if self.server.settings.verbose or self.dialect.closes_on_refusal or always_log:
            peer, text = self.channel.peer, quote(name)
            _log.info("{peer} got ko for the name {name}: {why}", peer=peer, name=text, why=why)

    def _greet(self) -> None:
        self.channel.send(self.dialect.greeting + b"\n")
        self.begin_handshake("name a team")

"""The connection of a graphical client."""

from dataclasses import replace

from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import ServerFactory

from zappy.game.actions import SetFrequency
from zappy.net.security.origin import Origin
from zappy.server.handshake import GreetingProtocol
from zappy.server.host import GameHost
from zappy.wire.ai_commands import BLANKS
from zappy.wire.dialects import DIALECTS, GRAPHIC, Dialect
from zappy.wire.gui_lines import lines_in
from zappy.wire.gui_requests import answer, refusal_of_sst


class GUIProtocol(GreetingProtocol):
    """One GUI's connection: it says GRAPHIC, gets the world and its changes, and may ask."""

    def __init__(self, server: GameHost, dialect: Dialect) -> None:
        super().__init__(server, dialect)
        self._watching = False
        prefix = {"hash": b"#", "bare": b"", None: dialect.gui.id_prefix}[server.settings.gui_ids]
        self._spelling = lines_in(replace(dialect.gui, id_prefix=prefix))

    def line_received(self, line: bytes) -> None:
        if self._watching:
            self._answer(line)
        elif line.strip(BLANKS) == GRAPHIC:
            self._watch()
        else:
            self.refuse_name(line, "this port is for GUIs")

    def closed(self, why: str) -> None:
        super().closed(why)
        self.server.gui_feed.channels.pop(self.channel, None)

    def _watch(self) -> None:
        self._watching = True
        self.role = "a GUI"
        self._origin = Origin.of(self.transport)
        self.end_handshake()
        self.channel.stream(self._spelling.greeting(self.server.view))
        self.server.gui_feed.channels[self.channel] = self._spelling

    def _answer(self, line: bytes) -> None:
        reply = answer(self._spelling, self.server.view, line)
        if isinstance(reply, bytes):
            self.channel.send(reply)
        elif isinstance(reply, SetFrequency):
            if not self.server.speed.request("A GUI", self._origin, reply.frequency):
                self.channel.send(refusal_of_sst(self._spelling, self.server.view))
        else:
            self.channel.stream(reply)


class GUIFactory(ServerFactory[GUIProtocol]):
    """Serves GUIs: on a port of its own, or on an `AIFactory`'s."""

    noisy = False

    def __init__(self, server: GameHost, *, dialect: str | None = None) -> None:
        self._server = server
        self._dialect = DIALECTS[dialect or server.settings.dialect_name]

    def buildProtocol(self, addr: IAddress | None) -> GUIProtocol:
        return GUIProtocol(self._server, self._dialect)

"""The connection of a graphical client."""

from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import ServerFactory

from zappy.net.security.origin import Origin
from zappy.server.gui_serving import GUIServing
from zappy.server.handshake import GreetingProtocol
from zappy.server.host import GameHost
from zappy.wire.dialects import DIALECTS, Dialect
from zappy.wire.gui_lines import gui_lines_for
from zappy.wire.gui_requests import refusal_of_sst


class GUIProtocol(GreetingProtocol, GUIServing):
    """Serves a GUI the server's game in progress."""

    def __init__(self, server: GameHost, dialect: Dialect) -> None:
        super().__init__(server, dialect)
        self.spelling = gui_lines_for(dialect, server.settings.gui_ids)

    def began_to_watch(self) -> None:
        self.role = "a GUI"
        self.world = self.server.view
        self._origin = Origin.of(self.transport)
        self.channel.stream(self.spelling.greeting(self.world))
        self.server.gui_feed.channels[self.channel] = self.spelling

    def refuse_first_line(self, line: bytes) -> None:
        self.refuse_name(line, "this port is for GUIs")

    def set_frequency(self, frequency: int) -> None:
        if not self.server.speed.request("A GUI", self._origin, frequency):
            self.send(refusal_of_sst(self.spelling, self.world))

    def closed(self, why: str) -> None:
        super().closed(why)
        self.server.gui_feed.channels.pop(self.channel, None)


class GUIFactory(ServerFactory[GUIProtocol]):
    """Serves GUIs: on a port of its own, or on an `AIFactory`'s."""

    noisy = False

    def __init__(self, server: GameHost, *, dialect: str | None = None) -> None:
        self._server = server
        self._dialect = DIALECTS[dialect or server.settings.dialect_name]

    def buildProtocol(self, addr: IAddress | None) -> GUIProtocol:
        return GUIProtocol(self._server, self._dialect)

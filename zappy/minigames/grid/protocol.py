"""One client, as the server sees it."""

from twisted.internet.interfaces import IAddress
from twisted.internet.protocol import Factory

from zappy.minigames.grid import packets
from zappy.minigames.grid.host import GridHost
from zappy.minigames.grid.packets import LocateRequest, LoginRequest, MoveRequest, Plain
from zappy.minigames.grid.rules import GridPlayer
from zappy.minigames.grid.splitter import Splitter
from zappy.net.connections.protocol import LineProtocol


class GridProtocol(LineProtocol):
    def __init__(self, host: GridHost) -> None:
        super().__init__(host.pool)
        self._host = host
        self._splitter = Splitter()
        self._player: GridPlayer | None = None

    def opened(self) -> None:
        self.begin_handshake("log in")

    def dataReceived(self, data: bytes) -> None:
        # One packet a line, so that the channel's limits on lines hold for packets.
        if self.channel.is_open and (found := self._splitter.feed(data)):
            self.channel.feed(b"\n".join(found) + b"\n")

    def line_received(self, line: bytes) -> None:
        lobby, player = self._host.lobby, self._player
        match packets.parse(line):
            case LoginRequest(name) if player is None:
                self._log_in(name)
            case LoginRequest() | Plain.UNKNOWN_CODE:
                self.channel.send(packets.REFUSED)
            case LocateRequest(name):
                cell = lobby.locate(player, name)
                self.channel.send(packets.REFUSED if cell is None else packets.position(cell))
            case MoveRequest(cell, name) if player is not None:
                lobby.move(player, name, cell)
            case Plain.WAITING if player is not None:
                self._host.ready(player)
            case Plain.LIST:
                self._list(packets.read_name(line.removeprefix(packets.LIST)))
            case Plain.LEAVE:
                self._leave("it said so")
                self.channel.close()
            case Plain.JUNK:
                self.channel.drop("it sent something that is not a packet", "junk")

    def closed(self, why: str) -> None:
        self._leave(why)

    def _log_in(self, name: str) -> None:
        self._player = self._host.log_in(name, self.channel)
        if self._player is not None:
            self.role = f"player {name!r}"
            self.end_handshake()

    def _list(self, left_out: str) -> None:
        lobby, settings, player = self._host.lobby, self._host.settings, self._player
        if settings.list_all:
            names = lobby.others(left_out if player is None else player.name)
        else:
            opponent = None if player is None else lobby.introduce(player)
            names = [] if opponent is None else [opponent]
        prefix, comma = (b"", ", ") if settings.bare_list else (packets.LIST, ",")
        if answer := prefix + comma.join(names).encode():
            self.channel.send(answer)

    def _leave(self, why: str) -> None:
        player, self._player = self._player, None
        if player is not None:
            self._host.leave(player, why)


class GridFactory(Factory):
    noisy = False

    def __init__(self, host: GridHost) -> None:
        self._host = host

    def buildProtocol(self, addr: IAddress | None) -> GridProtocol:
        return GridProtocol(self._host)

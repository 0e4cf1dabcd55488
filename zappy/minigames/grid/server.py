"""The grid's server, which connects the lobby to its clients and to the clock, and its flags."""

from random import Random
from typing import Annotated, ClassVar

from twisted.internet.interfaces import IAddress, IDelayedCall, IReactorTime
from twisted.logger import Logger

from zappy.base.settings import MAX_SEED, ListeningPort, Setting
from zappy.minigames.grid import packets
from zappy.minigames.grid.rules import GridCell, GridLobby, GridPlayer
from zappy.minigames.hosting import MinigameServer
from zappy.net.connections.channel import Channel
from zappy.net.connections.protocol import LineProtocol
from zappy.net.hosting import HostingSettings

#: The original client cannot read a start that arrives together with the answer to its login.
START_DELAY = 0.2

_log = Logger("zappy.grid")


class GridSettings(HostingSettings, frozen=True, kw_only=True):
    """The flags of `twistd zappy-grid`."""

    HELP_GROUPS: ClassVar = {"The game": "bare_list list_all seed"} | HostingSettings.HELP_GROUPS

    port: ListeningPort = packets.PORT
    max_line: Annotated[
        int, Setting("the longest packet that a client may send", None, "BYTES", (256, 65_536))
    ] = 1024
    # Long, since a person types the name after the client has connected.
    handshake_timeout: Annotated[
        int, Setting("how long a client has to log in", metavar="SECONDS", within=(1, 86_400))
    ] = 300
    bare_list: Annotated[
        bool, Setting("list players without the 0x3 prefix, as the original server does")
    ] = False
    list_all: Annotated[
        bool, Setting("answer 0x3 with all other connected players, not just the opponent")
    ] = False
    seed: Annotated[
        int | None,
        Setting("the seed that decides the starting cells (default: random)", within=(0, MAX_SEED)),
    ] = None


class GridServer(MinigameServer):
    """Logs clients into the lobby, and starts each pair's game a moment after it is complete."""

    banner = "The grid. At hand: host, lobby (see lobby.players) and pool."

    def __init__(self, settings: GridSettings, reactor: IReactorTime) -> None:
        super().__init__(settings, reactor)
        self.settings = settings
        self.lobby = GridLobby(Random(settings.seed))
        self._channels: dict[GridPlayer, Channel] = {}
        #: Under one player of each pair that has not started.
        self._starts: dict[GridPlayer, IDelayedCall] = {}

    def buildProtocol(self, addr: IAddress | None) -> "GridProtocol":
        return GridProtocol(self)

    def manhole_names(self) -> dict[str, object]:
        return {"host": self, "lobby": self.lobby, "pool": self.pool}

    def log_in(self, name: str, channel: Channel) -> GridPlayer | None:
        player = self.lobby.join(name)
        channel.send(packets.REFUSED if player is None else packets.ACCEPTED)
        if player is not None:
            _log.info("{name!r} logged in from {peer}", name=name, peer=channel.peer)
            self._channels[player] = channel
            self._start_soon(player)
        return player

    def ready(self, player: GridPlayer) -> None:
        player.ready = True
        if player.opponent is not None and player.opponent.ready:
            self._start(player)

    def leave(self, player: GridPlayer, why: str) -> None:
        _log.info("{name!r} left: {why}", name=player.name, why=why)
        self._cancel_start(player)
        del self._channels[player]
        self.lobby.leave(player)
        if player.opponent is not None and not player.playing:
            self._start_soon(player.opponent)

    def _start_soon(self, player: GridPlayer) -> None:
        if player.opponent is not None:
            self._starts[player] = self.pool.reactor.callLater(START_DELAY, self._start, player)

    def _cancel_start(self, player: GridPlayer) -> None:
        for each in (player, player.opponent):
            if each is not None and (timer := self._starts.pop(each, None)) and timer.active():
                timer.cancel()

    def _start(self, player: GridPlayer) -> None:
        self._cancel_start(player)
        if pair := self.lobby.start(player):
            _log.info("{one!r} and {other!r} play", one=pair[0].name, other=pair[1].name)
            for channel in [self._channels[each] for each in pair]:
                channel.send(packets.STARTED)


class GridProtocol(LineProtocol):
    """One client's connection. It answers packets, and leaves logins and starts to the server."""

    def __init__(self, server: GridServer) -> None:
        super().__init__(server.pool)
        self._server = server
        self._splitter = packets.Splitter()
        self._player: GridPlayer | None = None

    def opened(self) -> None:
        self.begin_handshake("log in")

    def dataReceived(self, data: bytes) -> None:
        # One packet a line, so that the channel's limits on lines hold for packets.
        if self.channel.is_open and (found := self._splitter.feed(data)):
            self.channel.feed(b"\n".join(found) + b"\n")

    def line_received(self, line: bytes) -> None:
        lobby, player = self._server.lobby, self._player
        code, rest = line[:3], line[3:]
        if code == packets.LOGIN and player is None:
            self._log_in(packets.read_name(rest))
        elif line == packets.LEAVE:
            self.closed("it said so")
            self.channel.close()
        elif code == packets.LIST:
            self._list(packets.read_name(rest))
        elif code == packets.LOCATE:
            # The original client takes a whole list, code included, for its opponent's name.
            cell = lobby.locate(player, packets.read_name(rest.removeprefix(packets.LIST)))
            self.channel.send(packets.REFUSED if cell is None else packets.position(cell))
        elif line == packets.WAITING and player is not None:
            self._server.ready(player)
        elif (move := packets.WHOLE_MOVE.fullmatch(line)) and player is not None:
            lobby.move(player, packets.read_name(move[3]), GridCell(int(move[1]), int(move[2])))
        elif line and not line.startswith(b"0x"):
            self.channel.drop("it sent something that is not a packet", "junk")
        # The sender of a blank line, or of a malformed move, reads no answer.
        elif line and code != packets.MOVE:
            self.channel.send(packets.REFUSED)

    def closed(self, why: str) -> None:
        player, self._player = self._player, None
        if player is not None:
            self._server.leave(player, why)

    def _log_in(self, name: str) -> None:
        self._player = self._server.log_in(name, self.channel)
        if self._player is not None:
            self.role = f"player {name!r}"
            self.end_handshake()

    def _list(self, left_out: str) -> None:
        lobby, settings, player = self._server.lobby, self._server.settings, self._player
        if settings.list_all:
            names = lobby.others(left_out if player is None else player.name)
        else:
            opponent = None if player is None else lobby.introduce(player)
            names = [] if opponent is None else [opponent]
        prefix, comma = (b"", ", ") if settings.bare_list else (packets.LIST, ",")
        if answer := prefix + comma.join(names).encode():
            self.channel.send(answer)

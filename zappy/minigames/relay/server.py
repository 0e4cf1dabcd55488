"""Connects the lobby to its clients and to the clock."""

from collections.abc import Sequence

from twisted.internet.interfaces import IAddress, IReactorTime
from twisted.logger import Logger

from zappy.minigames.hosting import MinigameServer
from zappy.minigames.relay import wire
from zappy.minigames.relay.lobby import RelayGame, RelayLobby
from zappy.minigames.relay.settings import RelaySettings
from zappy.net.connections.protocol import LineProtocol
from zappy.net.timer import Timer

_log = Logger("zappy.relay")


class RelayServer(MinigameServer):
    """Sends what the lobby decides to all its players, and drops those who hold up a game."""

    banner = "The relay. At hand: server, lobby."

    def __init__(self, settings: RelaySettings, reactor: IReactorTime) -> None:
        super().__init__(settings, reactor)
        self.settings = settings
        self.lobby = RelayLobby(settings)
        self.clients: dict[int, RelayProtocol] = {}
        self._deadline = Timer(reactor)

    def buildProtocol(self, addr: IAddress | None) -> "RelayProtocol":
        return RelayProtocol(self)

    def manhole_names(self) -> dict[str, object]:
        return {"server": self, "lobby": self.lobby}

    def admit(self, client: "RelayProtocol", name: str) -> int:
        """Seat a client and return its id. Raises `Rejected` if the lobby will not have it."""
        player = self.lobby.join(name)
        self.clients[player] = client
        _log.info("Player {player} joined as {name!r}", player=player, name=name)
        client.send(wire.Welcome(player))
        self._broadcast([self.lobby.roster])
        return player

    def receive(self, player: int, message: wire.FromClient) -> None:
        """Act on a player's message. Raises `Rejected` if it has no effect."""
        self._broadcast(self.lobby.receive(player, message))
        if isinstance(message, wire.StartGame):
            _log.info("Player {player} started a game", player=player)

    def remove(self, player: int, why: str) -> None:
        if self.clients.pop(player, None) is not None:
            _log.info("Player {player} left: {why}", player=player, why=why)
            self._broadcast(self.lobby.leave(player))

    def _broadcast(self, messages: Sequence[wire.RelayMessage]) -> None:
        if messages:
            data = b"".join(map(wire.encode, messages))
            for client in list(self.clients.values()):
                client.channel.send(data)
        if self.lobby.game is None:
            self._deadline.cancel()
        elif any(isinstance(message, wire.GameTerms | wire.RelayFrame) for message in messages):
            # Only progress buys time, so that a player cannot stall a game by talking.
            self._deadline.start(self.settings.timeout, self._time_out, self.lobby.game)

    def _time_out(self, game: RelayGame) -> None:
        why = f"it held up the game for {self.settings.timeout} s"
        for player in game.awaited:
            self.pool.drops["timeout"] += 1
            client = self.clients[player]
            client.send(wire.ErrorNotice("timeout"))
            client.channel.close(why=why)
            # At once: the others must not wait while its connection lingers.
            self.remove(player, why)


class RelayProtocol(LineProtocol):
    """One client's connection. Its first message must be a join; the server gets the rest."""

    def __init__(self, server: RelayServer) -> None:
        super().__init__(server.pool)
        self._server = server
        self._player: int | None = None

    def send(self, message: wire.RelayMessage) -> None:
        self.channel.send(wire.encode(message))

    def opened(self) -> None:
        self.begin_handshake("join")

    def line_received(self, line: bytes) -> None:
        try:
            message = wire.parse(wire.FROM_CLIENT, line)
            if self._player is not None:
                self._server.receive(self._player, message)
            elif isinstance(message, wire.JoinLobby):
                self._join(message.name)
            else:
                raise wire.Rejected("bad_state")
        except wire.Rejected as rejection:
            self.send(wire.ErrorNotice(str(rejection)))

    def _join(self, name: str) -> None:
        self.end_handshake()
        try:
            self._player = self._server.admit(self, name)
        except wire.Rejected as rejection:
            self.send(wire.JoinRefused(str(rejection)))
            self.channel.close()
        else:
            self.role = f"player {self._player}"

    def closed(self, why: str) -> None:
        if self._player is not None:
            self._server.remove(self._player, why)

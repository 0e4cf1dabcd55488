"""Connects the lobby to its clients and to the clock."""

import secrets
from collections.abc import Sequence

from twisted.internet.interfaces import IAddress, IDelayedCall, IReactorTime
from twisted.internet.protocol import Factory
from twisted.logger import Logger

from zappy.minigames.relay import wire
from zappy.minigames.relay.lobby import RelayLobby
from zappy.minigames.relay.settings import RelaySettings
from zappy.net.connections.pool import Pool
from zappy.net.connections.protocol import LineProtocol

_log = Logger("zappy.relay")


class RelayServer(Factory):
    noisy = False

    def __init__(self, settings: RelaySettings, reactor: IReactorTime) -> None:
        self.settings = settings
        self.pool = Pool(reactor, settings)
        self.lobby = RelayLobby(settings.max_players, settings.tick_ms, settings.delay, self._seed)
        self.clients: dict[int, RelayProtocol] = {}
        self._deadline: IDelayedCall | None = None

    def buildProtocol(self, addr: IAddress | None) -> "RelayProtocol":
        return RelayProtocol(self)

    def _seed(self) -> int:
        return secrets.randbits(32) if self.settings.seed is None else self.settings.seed

    def admit(self, client: "RelayProtocol", name: str) -> int:
        """Raises `Rejected`."""
        player = self.lobby.join(name)
        self.clients[player] = client
        _log.info("Player {player} joined as {name!r}", player=player, name=name)
        client.send(wire.Welcome(player))
        self._broadcast([self.lobby.roster])
        return player

    def receive(self, player: int, message: wire.FromClient) -> None:
        """Raises `Rejected`."""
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
            self._cancel_deadline()
        elif any(isinstance(message, wire.GameTerms | wire.RelayFrame) for message in messages):
            # Only progress buys time, so that a player cannot stall a game by talking.
            self._cancel_deadline()
            self._deadline = self.pool.reactor.callLater(self.settings.timeout, self._time_out)

    def _cancel_deadline(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None

    def _time_out(self) -> None:
        self._deadline = None
        why = f"it held up the game for {self.settings.timeout} s"
        for player in self.lobby.awaited:
            self.pool.drops["timeout"] += 1
            client = self.clients[player]
            client.send(wire.ErrorNotice("timeout"))
            client.channel.close(why=why)
            # At once: the others must not wait while its connection lingers.
            self.remove(player, why)


class RelayProtocol(LineProtocol):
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
            message = wire.parse_from_client(line)
            if self._player is not None:
                self._server.receive(self._player, message)
            elif isinstance(message, wire.JoinLobby):
                self._join(message.name)
            else:
                raise wire.Rejected("bad_state")
        except wire.Rejected as rejection:
            self.send(wire.ErrorNotice(rejection.reason))

    def _join(self, name: str) -> None:
        self.end_handshake()
        try:
            self._player = self._server.admit(self, name)
        except wire.Rejected as rejection:
            self.send(wire.JoinRefused(rejection.reason))
            self.channel.close()
        else:
            self.role = f"player {self._player}"

    def closed(self, why: str) -> None:
        if self._player is not None:
            self._server.remove(self._player, why)

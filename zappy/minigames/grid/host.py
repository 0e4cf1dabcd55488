"""The lobby in time: who is connected, and when each game starts."""

from random import Random

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.logger import Logger

from zappy.minigames.grid.packets import ACCEPTED, REFUSED, STARTED
from zappy.minigames.grid.rules import GridLobby, GridPlayer
from zappy.minigames.grid.settings import GridSettings
from zappy.net.connections.channel import Channel
from zappy.net.connections.pool import Pool

#: The original client cannot read a start that arrives together with the answer to its login.
START_DELAY = 0.2

_log = Logger("zappy.grid")


class GridHost(Service):
    def __init__(self, settings: GridSettings, reactor: IReactorTime) -> None:
        self.settings = settings
        self.pool = Pool(reactor, settings)
        self.lobby = GridLobby(Random(settings.seed))
        self._channels: dict[GridPlayer, Channel] = {}
        #: Under one player of each pair that has not started.
        self._starts: dict[GridPlayer, IDelayedCall] = {}

    def log_in(self, name: str, channel: Channel) -> GridPlayer | None:
        player = self.lobby.join(name)
        channel.send(REFUSED if player is None else ACCEPTED)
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
                channel.send(STARTED)

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        return self.pool.close_all()

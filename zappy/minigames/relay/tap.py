"""What `twistd zappy-relay` loads."""

from typing import Any

from twisted.application.service import IService
from twisted.internet.defer import Deferred, gatherResults

from zappy.minigames.relay.server import RelayServer
from zappy.minigames.relay.settings import RelaySettings
from zappy.net.hosting import HostingService
from zappy.net.plugin import PluginOptions
from zappy.net.reactor import IReactor

_BANNER = "The relay. At hand: server, lobby."


class Options(PluginOptions):
    program = "twistd zappy-relay"
    description = "Host a lobby, and keep its players' games in lockstep."
    default_settings = RelaySettings()


class RelayService(HostingService):
    """Opens its ports as it is made, and raises `UserError` if it cannot."""

    def __init__(self, settings: RelaySettings, reactor: IReactor) -> None:
        self.server = server = RelayServer(settings, reactor)
        super().__init__(settings, reactor, server.pool)
        for endpoint in settings.game_endpoints:
            self.listen(endpoint, server)
        self.open_manhole(lambda _: {"server": server, "lobby": server.lobby}, _BANNER)

    def stopService(self) -> Deferred[Any]:
        ports_closed = super().stopService()  # type: ignore[no-untyped-call]
        return gatherResults([ports_closed, self.server.pool.close_all()])


def makeService(options: Options) -> IService:
    return options.build(RelayService)

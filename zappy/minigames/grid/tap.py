"""What `twistd zappy-grid` loads."""

from twisted.application.service import IService

from zappy.minigames.grid.host import GridHost
from zappy.minigames.grid.protocol import GridFactory
from zappy.minigames.grid.settings import GridSettings
from zappy.net.hosting import HostingService
from zappy.net.plugin import PluginOptions
from zappy.net.reactor import IReactor

_BANNER = "The grid. At hand: host, lobby (see lobby.players) and pool."


class Options(PluginOptions):
    program = "twistd zappy-grid"
    description = "Host the grid, for players two by two."
    default_settings = GridSettings()


class GridService(HostingService):
    """Opens its ports as it is made, and raises `UserError` if it cannot."""

    def __init__(self, settings: GridSettings, reactor: IReactor) -> None:
        host = GridHost(settings, reactor)
        super().__init__(settings, reactor, host.pool)
        for endpoint in settings.game_endpoints:
            self.listen(endpoint, GridFactory(host))
        self.open_manhole(lambda _: {"host": host, "lobby": host.lobby, "pool": host.pool}, _BANNER)
        host.setServiceParent(self)


def makeService(options: Options) -> IService:
    return options.build(GridService)

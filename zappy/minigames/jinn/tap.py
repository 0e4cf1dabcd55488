"""What `twistd zappy-jinn` loads."""

from twisted.application.service import IService

from zappy.minigames.jinn.server import JinnFactory, JinnServer
from zappy.minigames.jinn.settings import JinnSettings
from zappy.net.hosting import HostingService
from zappy.net.plugin import PluginOptions
from zappy.net.reactor import IReactor

BANNER = "Jinn. `server.game` is the game in progress, and `server.pool` has the connections."


class Options(PluginOptions):
    program = "twistd zappy-jinn"
    description = "Host games of Jinn, one after another."
    default_settings = JinnSettings()


class JinnService(HostingService):
    """Opens its ports as it is made, and raises `UserError` if it cannot."""

    def __init__(self, settings: JinnSettings, reactor: IReactor) -> None:
        self.server = server = JinnServer(settings, reactor)
        super().__init__(settings, reactor, server.pool)
        for endpoint in settings.game_endpoints:
            self.listen(endpoint, JinnFactory(server))
        self.open_manhole(lambda _: {"server": server}, BANNER)
        server.setServiceParent(self)


def makeService(options: Options) -> IService:
    return options.build(JinnService)

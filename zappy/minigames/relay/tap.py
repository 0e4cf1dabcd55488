"""What `twistd zappy-relay` loads."""

from twisted.application.service import IService

from zappy.minigames.relay.server import RelayServer
from zappy.minigames.relay.settings import RelaySettings
from zappy.net.plugin import PluginOptions


class Options(PluginOptions):
    program = "twistd zappy-relay"
    description = "Host a lobby, and keep its players' games in lockstep."
    default_settings = RelaySettings()


def makeService(options: Options) -> IService:
    return options.build(RelayServer.service)

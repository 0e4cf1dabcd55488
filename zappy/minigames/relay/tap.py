"""What `twistd zappy-relay` loads."""

from twisted.application.service import IService

from zappy.minigames.relay.server import RelayServer
from zappy.minigames.relay.settings import RelaySettings
from zappy.net.plugin import PluginOptions


class Options(PluginOptions):
    """Host a lobby, and keep its players' games in lockstep. They join with zappy relay.

    Example:
      twistd -n --pidfile= zappy-relay --max-players 4
    """

    program = "twistd zappy-relay"
    default_settings = RelaySettings()


def makeService(options: Options) -> IService:
    return options.build(RelayServer.service)

"""What `twistd zappy-jinn` loads."""

from twisted.application.service import IService

from zappy.minigames.jinn.server import JinnServer
from zappy.minigames.jinn.settings import JinnSettings
from zappy.net.plugin import PluginOptions


class Options(PluginOptions):
    """Host games of Jinn, one after another. Players join with zappy jinn.

    Example:
      twistd -n --pidfile= zappy-jinn -j 4 -L 5 -H 5 --turn-limit 60
    """

    program = "twistd zappy-jinn"
    default_settings = JinnSettings()


def makeService(options: Options) -> IService:
    return options.build(JinnServer.service)

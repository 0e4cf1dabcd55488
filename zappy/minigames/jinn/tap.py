"""What `twistd zappy-jinn` loads."""

from twisted.application.service import IService

from zappy.minigames.jinn.server import JinnServer
from zappy.minigames.jinn.settings import JinnSettings
from zappy.net.plugin import PluginOptions


class Options(PluginOptions):
    program = "twistd zappy-jinn"
    description = "Host games of Jinn, one after another."
    default_settings = JinnSettings()


def makeService(options: Options) -> IService:
    return options.build(JinnServer.service)

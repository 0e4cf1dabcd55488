"""What `twistd zappy-grid` loads."""

from twisted.application.service import IService

from zappy.minigames.grid.server import GridServer
from zappy.minigames.grid.settings import GridSettings
from zappy.net.plugin import PluginOptions


class Options(PluginOptions):
    program = "twistd zappy-grid"
    description = "Host the grid, for players two by two."
    default_settings = GridSettings()


def makeService(options: Options) -> IService:
    return options.build(GridServer.service)

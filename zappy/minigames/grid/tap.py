"""What `twistd zappy-grid` loads."""

from twisted.application.service import IService

from zappy.minigames.grid.server import GridServer, GridSettings
from zappy.net.plugin import PluginOptions


class Options(PluginOptions):
    """Host the grid, for players two by two. They join with zappy grid.

    Example:
      twistd -n --pidfile= zappy-grid --seed 7
    """

    program = "twistd zappy-grid"
    default_settings = GridSettings()


def makeService(options: Options) -> IService:
    return options.build(GridServer.service)

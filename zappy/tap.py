"""What `twistd zappy` and `twist zappy` load."""

from twisted.application.service import IService

from zappy.net.plugin import PluginOptions
from zappy.net.reactor import IReactor
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings

DESCRIPTION = "Host a game of Zappy."


class Options(PluginOptions):
    program = "twistd zappy"
    description = DESCRIPTION
    default_settings = ServerSettings()


def makeService(options: Options) -> IService:
    return options.build(build_service)


def build_service(settings: ServerSettings, reactor: IReactor) -> ZappyService:
    """The server, with the viewer on its web port. Raises `UserError`."""
    service = ZappyService(settings, reactor)
    if settings.web_port is not None:
        from zappy.viewer.site import add_viewer

        add_viewer(service)
    return service

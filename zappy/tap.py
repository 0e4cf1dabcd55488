"""What `twistd zappy` and `twist zappy` load."""

from twisted.application.service import IService

from zappy.net.plugin import PluginOptions
from zappy.net.reactor import IReactor
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings


class Options(PluginOptions):
    """Host a game of Zappy as a daemon. twistd's own options go before the word zappy.

    Examples:
      twistd zappy -p 4242 -n red blue --admin unix:admin.sock
      twistd -n --pidfile= zappy -p 4242     # in the foreground
    """

    program = "twistd zappy"
    default_settings = ServerSettings()


def makeService(options: Options) -> IService:
    return options.build(build_service)


def build_service(settings: ServerSettings, reactor: IReactor) -> ZappyService:
    """Make the server, with the viewer on its web port. Raises `UserError` if it cannot start."""
    service = ZappyService(settings, reactor)
    if settings.web_port is not None:
        from zappy.viewer.site import add_viewer

        add_viewer(service)
    return service

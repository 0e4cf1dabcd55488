"""What the three games' servers have in common."""

from typing import ClassVar

from twisted.application.service import IService, Service
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IReactorTime
from twisted.internet.protocol import Factory

from zappy.net.connections.pool import Pool
from zappy.net.hosting import HostingService, HostingSettings
from zappy.net.reactor import IReactor


class MinigameServer(Service, Factory):
    """The base of a game's server. It builds each client's protocol, and closes all as it stops."""

    noisy = False
    #: What the manhole greets an operator with.
    banner: ClassVar[str]

    def __init__(self, settings: HostingSettings, reactor: IReactorTime) -> None:
        self.pool = Pool(reactor, settings)

    def manhole_names(self) -> dict[str, object]:
        return {"server": self}

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        return self.pool.close_all()

    @classmethod
    def service(cls, settings: HostingSettings, reactor: IReactor) -> IService:
        """Make a server, and open its ports and its manhole. Raises `UserError` if it cannot."""
        server = cls(settings, reactor)
        service = HostingService(settings, reactor, server.pool)
        for endpoint in settings.game_endpoints:
            service.listen(endpoint, server)
        service.open_manhole(server.manhole_names, cls.banner)
        server.setServiceParent(service)
        return service

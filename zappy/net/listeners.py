"""Listening ports that are opened early and fail clearly."""

from typing import Any

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.error import CannotListenError
from twisted.internet.interfaces import IListeningPort, IProtocolFactory

from zappy.net.addresses import describe_address
from zappy.net.errors import UserError

# With the default of 50, a class that connects all at once waits for retransmissions.
BACKLOG = 4096


class Listener(Service):
    """Owns a port that is open already.

    Under twistd, only a port opened before the process forks can fail in front of the user.
    """

    def __init__(self, port: IListeningPort) -> None:
        self.port = port
        self.address = describe_address(port.getHost())

    def stopService(self) -> Deferred[None] | None:
        super().stopService()  # type: ignore[no-untyped-call]
        return self.port.stopListening()


def listen_tcp(reactor: Any, factory: IProtocolFactory, interface: str, port: int) -> Listener:
    try:
        return Listener(reactor.listenTCP(port, factory, BACKLOG, interface))
    except CannotListenError as error:
        cause = error.socketError.strerror
    except (TypeError, ValueError):
        cause = "that is not an address"
    raise UserError(f"cannot listen on {interface or '0.0.0.0'} port {port}: {cause}")

"""Listening ports that are opened early and fail clearly."""

import os
import socket
from pathlib import Path
from typing import Any

from twisted.application.service import Service
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.defer import Deferred
from twisted.internet.error import CannotListenError
from twisted.internet.interfaces import IListeningPort, IProtocolFactory
from twisted.logger import Logger

from zappy.base.errors import UserError
from zappy.net.ports.endpoints import Endpoint
from zappy.net.reactor import IReactor

# With the default of 50, a class that connects all at once waits for retransmissions.
BACKLOG = 4096

_log = Logger("zappy.net")


class Listener(Service):
    """A service that opens its port as it is made, and closes it when it stops.

    Under twistd, only a port opened before the process forks can fail in front of the user.
    """

    def __init__(
        self, reactor: IReactor, endpoint: Endpoint, factory: IProtocolFactory, label: str
    ) -> None:
        """Open the port, or raise `UserError`. The log will say `label`, then the address."""
        self.factory: Any = factory
        self.port = _open(reactor, endpoint, factory)
        self.address = str(endpoint.path or describe_address(self.port.getHost()))
        #: The port's number; 0 for a UNIX socket.
        self.number: int = getattr(self.port.getHost(), "port", 0)
        self._announcement = f"{label} {self.address}" + (" (TLS)" if endpoint.tls else "")

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        _log.info("{announcement}", announcement=self._announcement)

    def stopService(self) -> Deferred[None] | None:
        super().stopService()  # type: ignore[no-untyped-call]
        return self.port.stopListening()


def _open(reactor: IReactor, endpoint: Endpoint, factory: Any) -> IListeningPort:
    try:
        if endpoint.path is None:
            return reactor.listenTCP(endpoint.port, factory, BACKLOG, endpoint.interface)
        return _open_private_socket(reactor, endpoint.path, factory)
    except CannotListenError as error:
        cause = error.socketError.strerror or str(error.socketError)
    except OSError as error:
        cause = error.strerror or str(error)
    except (TypeError, ValueError):
        cause = "that is not an address"
    place = endpoint.path or f"{endpoint.interface or '0.0.0.0'} port {endpoint.port}"
    raise UserError(f"cannot listen on {place}: {cause}")


def _open_private_socket(reactor: IReactor, path: Path, factory: Any) -> IListeningPort:
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                # A server that was killed left it behind.
                path.unlink()
    # Twisted sets the mode only after the socket exists.
    umask = os.umask(0o177)
    try:
        return reactor.listenUNIX(str(path), factory, BACKLOG, 0o600)
    finally:
        os.umask(umask)


def describe_address(address: object) -> str:
    if isinstance(address, IPv4Address):
        return f"{address.host}:{address.port}"
    if isinstance(address, IPv6Address):
        return f"[{address.host}]:{address.port}"
    return "a UNIX socket"

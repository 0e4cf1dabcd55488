"""The client's connection. It never blocks, so that the screen needs no thread."""

import socket
import ssl
from typing import Protocol

from zappy.base.errors import UserError
from zappy.net.ports.dialing import explaining

LOST = "lost the connection"
_READ_BYTES = 1024


class Link(Protocol):
    """Both methods raise `UserError` once the connection is gone."""

    def send(self, packet: bytes) -> None: ...

    def receive(self) -> bytes:
        """What has arrived, which may be nothing."""


class GridConnection:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        connection.setblocking(False)

    def send(self, packet: bytes) -> None:
        # The session waits for its answers, so the socket's buffer cannot fill.
        with explaining(LOST):
            self._socket.sendall(packet)

    def receive(self) -> bytes:
        with explaining(LOST):
            try:
                data = self._socket.recv(_READ_BYTES)
            except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                return b""
        if not data:
            raise UserError(f"{LOST}: the server closed it")
        return data

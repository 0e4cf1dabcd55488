"""The operator's end of an admin connection. It blocks, as a prompt does."""

import socket
from collections.abc import Iterator

from zappy.base.errors import UserError
from zappy.base.text import printable
from zappy.net.ports.dialing import explaining
from zappy.server.admin import frames


class CommandFailed(Exception):
    """The server answered with an error."""


class AdminClient:
    """Logs in, sends commands and reads answers. Raises `UserError` if the connection fails."""

    def __init__(self, connection: socket.socket, token: bytes) -> None:
        self._connection = connection
        self._file = connection.makefile("rb")
        if (greeting := self._read()) != frames.GREETING:
            raise UserError(f"that is no admin port: its greeting was {greeting[:40]!r}")
        self._write(frames.LOGIN + b" " + token)
        try:
            list(self.answer())
        except CommandFailed as refusal:
            raise UserError(str(refusal)) from None
        connection.settimeout(None)

    def send(self, command: str) -> None:
        self._write(command.encode(errors="surrogateescape"))

    def answer(self) -> Iterator[str]:
        """Yield the lines of the next answer, safe for a terminal. Raises `CommandFailed`."""
        while (line := self._read()) != frames.SUCCESS:
            text = printable(line.partition(b" ")[2].decode(errors="replace"))
            if not line.startswith(frames.OUTPUT):
                raise CommandFailed(text)
            yield text

    def _write(self, line: bytes) -> None:
        with explaining("the connection failed"):
            self._connection.sendall(line + b"\n")

    def _read(self) -> bytes:
        with explaining("the connection failed"):
            line = self._file.readline()
        if not line.endswith(b"\n"):
            raise UserError("the server closed the connection")
        return line[:-1]

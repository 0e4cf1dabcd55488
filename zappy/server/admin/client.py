"""The operator's end of an admin connection. It blocks, as a prompt does."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from zappy.net.errors import UserError
from zappy.net.text import printable
from zappy.server.admin import frames

CONNECT_SECONDS = 15


class CommandFailed(Exception):
    """The server answered with an error."""


@contextmanager
def explaining(doing: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise UserError(f"the server's certificate is refused: {error.verify_message}") from None
    except ssl.SSLError as error:
        reason = (error.reason or str(error)).lower().replace("_", " ")
        raise UserError(f"{doing}: TLS failed ({reason})") from None
    except TimeoutError:
        raise UserError(f"{doing}: no answer; a tls: endpoint needs --ca or --tls") from None
    except (OSError, UnicodeError) as error:
        raise UserError(f"{doing}: {getattr(error, 'strerror', None) or error}") from None


def connect_unix(path: Path) -> socket.socket:
    with explaining(f"cannot reach {path}"):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(CONNECT_SECONDS)
        connection.connect(str(path))
        return connection


def connect_tcp(host: str, port: int, tls: ssl.SSLContext | None) -> socket.socket:
    with explaining(f"cannot reach {host} port {port}"):
        connection = socket.create_connection((host, port), CONNECT_SECONDS)
        return tls.wrap_socket(connection, server_hostname=host) if tls else connection


def tls_context(authority: Path | None, certificate: Path | None) -> ssl.SSLContext:
    with explaining(f"cannot use {authority}"):
        context = ssl.create_default_context(cafile=authority)
    if certificate is not None:
        with explaining(f"cannot use {certificate}, which must hold a certificate and its key"):
            context.load_cert_chain(certificate)
    return context


class AdminClient:
    """Raises `UserError` when the connection fails."""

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
        """The lines of the next answer, safe for a terminal. Raises `CommandFailed`."""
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

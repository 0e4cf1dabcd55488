"""Blocking client connections, whose failures are one line long."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from zappy.base.errors import UserError
from zappy.base.flags import Setting

Port = Annotated[int, Setting("connect to this port", "-p", "PORT", (1, 65535))]
Host = Annotated[str, Setting("connect to this computer", "-h", "HOST")]
UseTLS = Annotated[bool, Setting("use TLS, and trust the system's authorities")]
Authority = Annotated[Path | None, Setting("use TLS, and trust this authority", metavar="FILE")]

# Less than an admin port waits for a login, or its hanging up would hide the cause.
CONNECT_SECONDS = 8
# OpenSSL's codes for a self-signed certificate or chain, and for a missing issuer.
_UNKNOWN_AUTHORITY = (18, 19, 20)


@contextmanager
def explaining(doing: str) -> Iterator[None]:
    """Turn a socket's or TLS's error into a `UserError` that begins with `doing`."""
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        hint = "; give its authority with --ca" if error.verify_code in _UNKNOWN_AUTHORITY else ""
        why = f"{error.verify_message}{hint}"
        raise UserError(f"the server's certificate is refused: {why}") from None
    except ssl.SSLError as error:
        reason = (error.reason or str(error)).lower().replace("_", " ")
        raise UserError(f"{doing}: TLS failed ({reason})") from None
    except TimeoutError:
        raise UserError(f"{doing}: no answer; a tls: endpoint needs --ca or --tls") from None
    except UnicodeError:
        # The codec's own words, about IDNA labels, would mean nothing to the user.
        raise UserError(f"{doing}: that is no host name") from None
    except OSError as error:
        raise UserError(f"{doing}: {error.strerror or error}") from None


def connect_unix(path: Path) -> socket.socket:
    with explaining(f"cannot reach {path}"):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(CONNECT_SECONDS)
        connection.connect(str(path))
        return connection


def connect_tcp(host: str, port: int, tls: ssl.SSLContext | None) -> socket.socket:
    with explaining(f"cannot reach {host} port {port}"):
        connection = socket.create_connection((host, port), CONNECT_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return tls.wrap_socket(connection, server_hostname=host) if tls else connection


def tls_context(authority: Path | None, certificate: Path | None) -> ssl.SSLContext:
    with explaining(f"cannot use {authority}"):
        context = ssl.create_default_context(cafile=authority)
    if certificate is not None:
        with explaining(f"cannot use {certificate}, which must hold a certificate and its key"):
            context.load_cert_chain(certificate)
    return context

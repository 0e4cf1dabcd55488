"""The flags with which a client finds its server."""

import ssl
from typing import Any

from msgspec import Struct

from zappy.net.ports import dialing
from zappy.net.reactor import IReactor


class ServerAddress(Struct, frozen=True, kw_only=True):
    """Where a client's server is, and whether to reach it through TLS."""

    port: dialing.Port = 4242
    host: dialing.Host = "localhost"
    tls: dialing.UseTLS = False
    ca: dialing.Authority = None

    @property
    def uses_tls(self) -> bool:
        return self.tls or self.ca is not None

    def tls_context(self) -> ssl.SSLContext | None:
        """Return the context for a blocking or asyncio client. A bad --ca raises `UserError`."""
        return dialing.tls_context(self.ca, None) if self.uses_tls else None

    def endpoint(self, reactor: IReactor) -> Any:
        """Return a Twisted client endpoint. A bad host name or --ca raises `UserError`."""
        from twisted.internet.endpoints import HostnameEndpoint, TCP4ClientEndpoint, wrapClientTLS

        with dialing.explaining(f"cannot reach {self.host!r}"):
            host = self.host.encode("idna").decode()
        # HostnameEndpoint refuses an underscore, as in Docker Compose's `zappy_server`.
        kind: Any = TCP4ClientEndpoint if "_" in host else HostnameEndpoint
        plain = kind(reactor, host, self.port)
        if not self.uses_tls:
            return plain
        from zappy.net.security.tls import client_options

        return wrapClientTLS(client_options(host, self.ca), plain)

"""The flags with which a client finds its server."""

from typing import Annotated

from msgspec import Struct

from zappy.net.settings import Setting


class ServerAddress(Struct, frozen=True, kw_only=True):
    port: Annotated[int, Setting("the server's port", "-p", "PORT", (1, 65535))] = 4242
    host: Annotated[str, Setting("the server's name or address", "-h", "HOST")] = "localhost"

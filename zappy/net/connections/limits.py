"""What one client, and all of them together, may cost a server."""

from typing import Annotated

from zappy.base.settings import Setting, Settings

KIB = 1024
MIB = 1024 * KIB


class Limits(Settings, frozen=True, kw_only=True):
    """The settings that bound a server's connections."""

    max_line: Annotated[
        int, Setting("longest line from a client", metavar="BYTES", within=(64, 16 * MIB))
    ] = 64 * KIB
    max_client_output: Annotated[
        int, Setting("unsent output for one client", metavar="BYTES", within=(KIB, 1024 * MIB))
    ] = 4 * MIB
    max_total_output: Annotated[
        int,
        Setting(
            "unsent output for all clients; the largest backlog is dropped first",
            metavar="BYTES",
            within=(KIB, 65536 * MIB),
        ),
    ] = 128 * MIB
    max_connections: Annotated[int, Setting("open connections", within=(1, 1_000_000))] = 16_384
    max_per_address: Annotated[
        int, Setting("open connections from one IP address; 0 for any", within=(0, 1_000_000))
    ] = 0
    handshake_timeout: Annotated[
        int,
        Setting(
            "time that a greeted client has to say who it is", metavar="SECONDS", within=(1, 86_400)
        ),
    ] = 30

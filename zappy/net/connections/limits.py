"""What one client, and all of them together, may cost a server."""

from functools import partial
from typing import Annotated

from zappy.base.settings import Setting, Settings

KIB = 1024
MIB = 1024 * KIB

_size = partial(Setting, metavar="BYTES")


class Limits(Settings, frozen=True, kw_only=True):
    """The settings that bound a server's connections."""

    max_line: Annotated[
        int, _size("the longest line that a client may send", within=(64, 16 * MIB))
    ] = 64 * KIB
    max_client_output: Annotated[
        int, _size("how much unsent output one client may have", within=(KIB, 1024 * MIB))
    ] = 4 * MIB
    max_total_output: Annotated[
        int,
        _size(
            "how much unsent output all clients may have; the largest backlog is dropped first",
            within=(KIB, 65536 * MIB),
        ),
    ] = 128 * MIB
    max_connections: Annotated[
        int, Setting("how many connections may be open", within=(1, 1_000_000))
    ] = 16_384
    max_per_address: Annotated[
        int,
        Setting(
            "how many connections one IP address may open; 0 means no limit", within=(0, 1_000_000)
        ),
    ] = 0
    handshake_timeout: Annotated[
        int,
        Setting(
            "how long a greeted client has to say who it is", metavar="SECONDS", within=(1, 86_400)
        ),
    ] = 30

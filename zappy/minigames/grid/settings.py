"""The flags of `twistd zappy-grid`."""

from typing import Annotated

from zappy.base.settings import MAX_SEED, Setting
from zappy.minigames.grid.packets import PORT
from zappy.net.hosting import HostingSettings


class GridSettings(HostingSettings, frozen=True, kw_only=True):
    port: Annotated[int, Setting("0 picks a free port", "-p", "PORT", (0, 65535))] = PORT
    max_line: Annotated[
        int, Setting("longest packet from a client", metavar="BYTES", within=(256, 65_536))
    ] = 1024
    # Long, since a person types the name after the client has connected.
    handshake_timeout: Annotated[
        int, Setting("time that a client has to log in", metavar="SECONDS", within=(1, 86_400))
    ] = 300
    bare_list: Annotated[
        bool, Setting("list players without the 0x3 prefix, as the original server does")
    ] = False
    list_all: Annotated[
        bool, Setting("answer 0x3 with all other connected players, not just the opponent")
    ] = False
    seed: Annotated[int | None, Setting("decides the starting cells", within=(0, MAX_SEED))] = None

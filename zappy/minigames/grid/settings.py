"""The flags of `twistd zappy-grid`."""

from typing import Annotated, ClassVar

from zappy.base.settings import MAX_SEED, ListeningPort, Setting
from zappy.minigames.grid.packets import PORT
from zappy.net.hosting import HostingSettings


class GridSettings(HostingSettings, frozen=True, kw_only=True):
    HELP_GROUPS: ClassVar = {"The game": "bare_list list_all seed"} | HostingSettings.HELP_GROUPS

    port: ListeningPort = PORT
    max_line: Annotated[
        int,
        Setting("the longest packet that a client may send", metavar="BYTES", within=(256, 65_536)),
    ] = 1024
    # Long, since a person types the name after the client has connected.
    handshake_timeout: Annotated[
        int, Setting("how long a client has to log in", metavar="SECONDS", within=(1, 86_400))
    ] = 300
    bare_list: Annotated[
        bool, Setting("list players without the 0x3 prefix, as the original server does")
    ] = False
    list_all: Annotated[
        bool, Setting("answer 0x3 with all other connected players, not just the opponent")
    ] = False
    seed: Annotated[
        int | None,
        Setting("the seed that decides the starting cells (default: random)", within=(0, MAX_SEED)),
    ] = None

"""The relay server's settings."""

from typing import Annotated

from zappy.base.settings import MAX_SEED, Setting
from zappy.minigames.relay.wire import PORT
from zappy.net.hosting import HostingSettings


class RelaySettings(HostingSettings, frozen=True, kw_only=True):
    port: Annotated[int, Setting("0 picks a free port", "-p", "PORT", (0, 65535))] = PORT
    max_players: Annotated[int, Setting("players in a game", within=(1, 32))] = 8
    tick_ms: Annotated[int, Setting("length of a frame", metavar="MS", within=(1, 500))] = 50
    delay: Annotated[
        int,
        Setting(
            "how far beyond the most advanced client events run", metavar="FRAMES", within=(1, 20)
        ),
    ] = 3
    timeout: Annotated[
        int, Setting("how long a player may hold up a game", metavar="SECONDS", within=(1, 86_400))
    ] = 10
    seed: Annotated[
        int | None, Setting("every game's seed (default: a new one each)", within=(0, MAX_SEED))
    ] = None

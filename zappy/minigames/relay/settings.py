"""The relay server's settings."""

from typing import Annotated, ClassVar

from zappy.base.settings import MAX_SEED, ListeningPort, Setting
from zappy.minigames.relay.wire import PORT
from zappy.net.hosting import HostingSettings

_DELAY_HELP = "run each event this far ahead of the most advanced client"


class RelaySettings(HostingSettings, frozen=True, kw_only=True):
    HELP_GROUPS: ClassVar = {
        "The game": "max_players tick_ms delay timeout seed"
    } | HostingSettings.HELP_GROUPS

    port: ListeningPort = PORT
    max_players: Annotated[int, Setting("how many players a game may have", within=(1, 32))] = 8
    tick_ms: Annotated[int, Setting("how long a frame lasts", metavar="MS", within=(1, 500))] = 50
    delay: Annotated[int, Setting(_DELAY_HELP, metavar="FRAMES", within=(1, 20))] = 3
    timeout: Annotated[
        int, Setting("how long a player may hold up a game", metavar="SECONDS", within=(1, 86_400))
    ] = 10
    seed: Annotated[
        int | None,
        Setting("give every game this seed (default: a new one for each)", within=(0, MAX_SEED)),
    ] = None

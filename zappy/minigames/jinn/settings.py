"""The Jinn server's settings. The short flags are the original's."""

from pathlib import Path
from typing import Annotated, ClassVar

from zappy.base.settings import ListeningPort, Setting
from zappy.minigames.jinn import wire
from zappy.minigames.jinn.game import JinnRules
from zappy.minigames.jinn.spells import STANDARD_SPELLS, read_catalogue
from zappy.net.hosting import INTERFACE_HELP, HostingSettings
from zappy.net.ports.endpoints import EVERY_IPV4_ADDRESS


class JinnSettings(HostingSettings, frozen=True, kw_only=True):
    """The flags of `twistd zappy-jinn`."""

    HELP_GROUPS: ClassVar = {
        "The game": "seats spells_per_player width height spell_file turn_limit seed"
    } | HostingSettings.HELP_GROUPS

    port: ListeningPort = wire.PORT
    interface: Annotated[str, Setting(INTERFACE_HELP, "-a", "ADDRESS")] = EVERY_IPV4_ADDRESS
    # Chat goes out about as long as it came in, and must fit in every client's decoder.
    max_line: Annotated[
        int, Setting("the longest message that a client may send", None, "BYTES", (256, 16_384))
    ] = wire.MAX_REQUEST
    # Each turn sends every cell to every player, hence the modest upper bounds.
    seats: Annotated[int, Setting("how many players a game has", "-j", within=(2, 16))] = 2
    spells_per_player: Annotated[
        int, Setting("how many spells each player picks", "-s", within=(1, 4))
    ] = 3
    width: Annotated[int, Setting("the width of the board", "-L", within=(1, 20))] = 3
    height: Annotated[int, Setting("the height of the board", "-H", within=(1, 20))] = 3
    spell_file: Annotated[
        Path | None, Setting("add this file's spells to the standard four", metavar="FILE.toml")
    ] = None
    turn_limit: Annotated[
        int, Setting("end a turn after this long; 0 means never", None, "SECONDS", (0, 86_400))
    ] = 0
    seed: Annotated[
        int | None,
        Setting("the seed that decides all chance (default: random)", within=(0, 2**63 - 1)),
    ] = None

    def read_rules(self) -> JinnRules:
        """Return the rules of each game. Raises `UserError` if the spell file is wrong."""
        catalogue = read_catalogue(self.spell_file) if self.spell_file else STANDARD_SPELLS
        return JinnRules(self.seats, self.spells_per_player, self.width, self.height, catalogue)

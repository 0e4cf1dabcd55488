"""The flags of `zappy tour`."""

from typing import Annotated, ClassVar

from zappy.base.settings import ListeningPort, Setting, Settings
from zappy.game.rules.sets import RULES
from zappy.game.settings import Frequency
from zappy.net.hosting import Interface
from zappy.net.ports.endpoints import LOOPBACK
from zappy.wire.dialects import DIALECTS, EPITECH, Dialect


class TourSettings(Settings, frozen=True, kw_only=True):
    """Where the tour listens, how fast it goes, and which protocol it speaks."""

    HELP_GROUPS: ClassVar = {
        "Where your GUI connects": "port interface",
        "The pace": "scene paused hold freq",
        "Hard cases": "split join flood",
        "Other years' protocols": "dialect rules gui_ids",
    }

    port: ListeningPort = 4242
    interface: Interface = LOOPBACK
    scene: Annotated[str, Setting("start at this scene, by name or number", metavar="NAME")] = "1"
    paused: Annotated[bool, Setting("wait for Enter before each step")] = False
    hold: Annotated[
        int, Setting("how long to show each step", metavar="MS", within=(0, 600_000))
    ] = 2000
    freq: Frequency = 50
    split: Annotated[bool, Setting("cut lines in two, and send the parts 20 ms apart")] = False
    join: Annotated[bool, Setting("send all the lines of each half second at once")] = False
    flood: Annotated[
        int | None,
        Setting("add this many lines a second that change nothing", None, "LINES", (1, 1_000_000)),
    ] = None
    dialect: Annotated[
        str | None,
        Setting(
            "how lines are spelled (default: as the rule set does)", None, "NAME", choices=DIALECTS
        ),
    ] = None
    rules: Annotated[
        str | None,
        Setting(
            "the rule set to play by (default: the dialect's, or reference)",
            None,
            "NAME",
            choices=RULES,
        ),
    ] = None
    gui_ids: Annotated[
        str | None,
        Setting(
            "send a player's id as #3 or as 3 (default: as the dialect does)",
            None,
            "HOW",
            choices=("hash", "bare"),
        ),
    ] = None

    @property
    def rules_name(self) -> str:
        return self.rules or DIALECTS[self.dialect or EPITECH.name].usual_rules

    @property
    def spoken_dialect(self) -> Dialect:
        return DIALECTS[self.dialect or RULES[self.rules_name].dialect]

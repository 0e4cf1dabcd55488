"""The settings of a game. Servers, matches, benches and replays all take theirs from here."""

from typing import Annotated

from msgspec import field

from zappy.base.settings import MAX_SEED, Setting, Settings
from zappy.game.rules.sets import RULES
from zappy.game.units import MAX_FREQUENCY

MAX_SIDE = 500
MAX_SLOTS = 1_000_000

# For the groups that give these settings another default.
Frequency = Annotated[
    int, Setting("play this many time units a second", "-f", within=(1, MAX_FREQUENCY))
]
RulesName = Annotated[str, Setting("the rule set to play by", metavar="NAME", choices=RULES)]
Seed = Annotated[
    int | None, Setting("the seed that decides all chance (default: random)", within=(0, MAX_SEED))
]


class MapSettings(Settings, frozen=True, kw_only=True):
    """What every way of playing lets its user choose. `name=` is a field's key in replays."""

    width: Annotated[int, Setting("the width of the map", "-x", within=(1, MAX_SIDE))] = 20
    height: Annotated[int, Setting("the height of the map", "-y", within=(1, MAX_SIDE))] = 20
    clients: Annotated[
        int, Setting("how many slots each team starts with", "-c", within=(1, MAX_SLOTS))
    ] = field(default=6, name="slots")
    rules: RulesName = "standard"


class PlaySettings(MapSettings, frozen=True, kw_only=True):
    """Adds what a match lets its user choose too."""

    freq: Frequency = field(default=100, name="frequency")
    display_eggs: Annotated[bool, Setting("let Look show eggs", "-e")] = False


class GameSettings(PlaySettings, frozen=True, kw_only=True):
    """Everything that, together with the inputs, decides a game."""

    teams: Annotated[tuple[str, ...], Setting("the names of the teams", "-n", "NAME")] = (
        "red",
        "blue",
    )
    seed: int = 0
    #: Counted at the game's frequency, so that a pause does not use it up.
    match_duration: Annotated[
        int, Setting("end the game after this long; 0 means never", "-t", "SECONDS", (0, 10**8))
    ] = 0
    max_eggs: Annotated[int, Setting("how many eggs the map may hold", within=(1, MAX_SLOTS))] = (
        20_000
    )
    #: Whether each team may have only its equal share of `max_eggs`, as in a match.
    eggs_are_shared: bool = False

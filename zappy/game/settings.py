"""Everything that, with the inputs, decides a game."""

from msgspec import Struct

MAX_SIDE = 500
MAX_SLOTS = 1_000_000


class GameSettings(Struct, frozen=True, kw_only=True):
    width: int = 20
    height: int = 20
    teams: tuple[str, ...] = ("red", "blue")
    #: Eggs that each team starts with.
    slots: int = 6
    frequency: int = 100
    #: A key of `RULES`.
    rules: str = "standard"
    seed: int = 0
    display_eggs: bool = False
    #: Seconds of play, counted at the game's frequency; 0 for no limit.
    match_duration: int = 0
    max_eggs: int = 20_000

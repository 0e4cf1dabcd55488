"""The rule sets. Whatever differs between them is a field here, never a test of a name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from zappy.game.commands import Verb
from zappy.game.elevation import shortfall
from zappy.game.geometry import sound_direction
from zappy.game.resources import Stock
from zappy.game.supply import TopUp

QUEUE_LIMIT = 10
MEAL_UNITS = 126


@dataclass(frozen=True)
class Rules:
    name: str
    #: Raise it with any change that gives other events for the same inputs.
    version: int
    #: The name of the dialect that goes with it, unless another is asked for.
    dialect: str
    #: Units for each command. A verb that is absent is unknown.
    durations: Mapping[Verb, int]
    #: Whether a command beyond the queue gets `ko`, or vanishes.
    answers_overflow: bool
    starting_food: int
    #: Whether a player dies at the meal that leaves no food, or at the one that finds none.
    last_meal_kills: bool
    #: Whether `Eject` breaks eggs, and fails when idle, even while eggs are hidden.
    hidden_eggs_break: bool
    #: Whether viewers learn of an `Eject` before its effects, or after.
    eject_announced_first: bool
    #: Whether viewers get teams and players newest first.
    lists_reversed: bool
    supply: TopUp
    #: (level, participants, stock of the tile) -> what a ritual lacks.
    ritual_shortfall: Callable[[int, int, Stock], str]
    #: (dx, dy, facing) -> the direction that a listener hears.
    hearing: Callable[[int, int, int], int]


_COMMON_DURATIONS = {
    Verb.FORWARD: 7,
    Verb.RIGHT: 7,
    Verb.LEFT: 7,
    Verb.LOOK: 7,
    Verb.INVENTORY: 1,
    Verb.TAKE: 7,
    Verb.SET: 7,
    Verb.BROADCAST: 7,
    Verb.EJECT: 7,
    Verb.FORK: 42,
    Verb.INCANTATION: 300,
}

STANDARD = Rules(
    name="standard",
    version=1,
    dialect="epitech",
    durations={**_COMMON_DURATIONS, Verb.CONNECT_NBR: 1, Verb.PLAYER_NBR: 1, Verb.PLAYER_POS: 1},
    answers_overflow=True,
    starting_food=10,
    last_meal_kills=True,
    hidden_eggs_break=True,
    eject_announced_first=True,
    lists_reversed=False,
    supply=TopUp(per_hundred_tiles=(50, 30, 15, 10, 10, 8, 5), period=20),
    ritual_shortfall=shortfall,
    hearing=sound_direction,
)

REFERENCE = replace(
    STANDARD,
    name="reference",
    durations={**_COMMON_DURATIONS, Verb.CONNECT_NBR: 0},
    answers_overflow=False,
    starting_food=9,
    last_meal_kills=False,
    hidden_eggs_break=False,
    eject_announced_first=False,
    lists_reversed=True,
)

RULES = {rules.name: rules for rules in (STANDARD, REFERENCE)}

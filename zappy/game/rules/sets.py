"""The rule sets. Whatever differs between them is a field here, never a test of a name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from zappy.game.resources import Stock
from zappy.game.rules import geometry
from zappy.game.rules.elevation import mismatch, shortfall
from zappy.game.rules.supply import ConstantTotals, Supply, TopUp
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.verbs import Verb

QUEUE_LIMIT = 10
MEAL_UNITS = 126
MEAL_TICKS = MEAL_UNITS * TICKS_PER_UNIT


@dataclass(frozen=True)
class Rules:
    """One variant of the game: how long commands take, how players eat, how rituals work."""

    name: str
    #: Raise it with any change that gives other events for the same inputs, and keep the version
    #: that it replaces in `ALL_VERSIONS`.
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
    #: Whether setting down the last food ends a life at once.
    empty_pocket_kills: bool
    #: Units until an egg hatches into a player without a client, as one whose client left is too.
    #: None where an egg is a slot at once, and a player goes with its client.
    incubation: int | None
    #: Whether `Eject` breaks eggs: while they are hidden, and while they are displayed.
    eggs_break: tuple[bool, bool]
    #: Whether an `Eject` that does nothing gets `ko`. It always does where it could break eggs.
    idle_eject_fails: bool
    ejects_during_rituals: bool
    #: (step, size of the map, victim's facing) -> the direction that the victim is told.
    push_side: Callable[[tuple[int, int], tuple[int, int], int], int]
    #: Whether viewers learn of an `Eject` before its effects, or after.
    eject_announced_first: bool
    #: Whether viewers get teams and players newest first.
    lists_reversed: bool
    supply: Supply
    #: (level, participants, stock of the tile, other players there) -> what is wrong.
    ritual_shortfall: Callable[[int, int, Stock, int], str]
    #: Whether a ritual freezes and tells all who begin it, and raises only them. Otherwise it
    #: holds only its caller, and raises whoever is on the tile at its end.
    ritual_binds: bool
    #: Whether participants who die still count, while at least two are left.
    ritual_outlives_the_dead: bool
    #: Whether viewers learn of new levels before a ritual's end, or after.
    levels_announced_first: bool
    #: Whether everybody is told of its death when the game ends.
    all_die_at_the_end: bool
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

_DENSITIES = (50, 30, 15, 10, 10, 8, 5)

STANDARD = Rules(
    name="standard",
    version=2,
    dialect="epitech",
    durations={**_COMMON_DURATIONS, Verb.CONNECT_NBR: 1, Verb.PLAYER_NBR: 1, Verb.PLAYER_POS: 1},
    answers_overflow=True,
    starting_food=10,
    last_meal_kills=True,
    empty_pocket_kills=False,
    incubation=None,
    eggs_break=(True, True),
    idle_eject_fails=True,
    ejects_during_rituals=True,
    push_side=geometry.side_came_from,
    eject_announced_first=True,
    lists_reversed=False,
    # Epitech's server takes no side under 10, so `least` changes no map that it can play.
    supply=TopUp(per_hundred_tiles=_DENSITIES, period=20, least=1),
    ritual_shortfall=shortfall,
    ritual_binds=True,
    ritual_outlives_the_dead=False,
    levels_announced_first=True,
    all_die_at_the_end=False,
    hearing=geometry.sound_direction,
)

REFERENCE = replace(
    STANDARD,
    name="reference",
    version=2,
    durations={**_COMMON_DURATIONS, Verb.CONNECT_NBR: 0},
    answers_overflow=False,
    starting_food=9,
    last_meal_kills=False,
    eggs_break=(False, True),
    idle_eject_fails=False,
    eject_announced_first=False,
    lists_reversed=True,
)

CLASSIC = replace(
    STANDARD,
    name="classic",
    version=1,
    dialect="french",
    durations=REFERENCE.durations,
    answers_overflow=False,
    empty_pocket_kills=True,
    incubation=600,
    eggs_break=(False, False),
    push_side=geometry.side_of_old_tile,
    lists_reversed=True,
    supply=ConstantTotals(one_set=(10, 9, 8, 10, 5, 6, 1), tiles_a_set=39),
    ritual_shortfall=mismatch,
    ritual_binds=False,
    levels_announced_first=False,
    all_die_at_the_end=True,
    hearing=geometry.equal_sector,
)

CLASSIC_MINIMUM = replace(CLASSIC, name="classic-minimum", ritual_shortfall=shortfall)

ZERO_ONE_EDU = replace(
    CLASSIC,
    name="01-edu",
    dialect="01-edu",
    durations={**CLASSIC.durations, Verb.FORK: 48},
    ejects_during_rituals=False,
    push_side=geometry.side_pushed_to,
    ritual_outlives_the_dead=True,
)

RULES = {
    rules.name: rules for rules in (STANDARD, REFERENCE, CLASSIC, CLASSIC_MINIMUM, ZERO_ONE_EDU)
}

#: By name and version, all the rules that a release has played by, so that its replays verify.
ALL_VERSIONS = {
    (rules.name, rules.version): rules
    for rules in (
        *RULES.values(),
        replace(STANDARD, version=1, supply=TopUp(_DENSITIES, least=0)),
        replace(REFERENCE, version=1, supply=TopUp(_DENSITIES, least=0)),
    )
}

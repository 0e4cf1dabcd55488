"""What the nest's tile should hold."""

from functools import cache

from zappy.bots.kit.sight import Items, as_items
from zappy.game.resources import NOTHING, missing
from zappy.game.rules.elevation import REQUIREMENTS, WINNERS_NEEDED

CLIMBERS = WINNERS_NEEDED

#: A besieged nest is moved this many tiles in a straight line.
MOVES_BY = 3
#: What is kept on the nest for the climbers and the guard to eat between two rituals.
FOOD_IN_STORE = 28
#: With less than this on the nest, the guard reports a lack of food.
LOW_FOOD = 8
#: What the founder puts down before the first ritual, since it has to wait anyway.
FOOD_FOR_THE_LEADER = 4


@cache
def stones_for(*levels: int) -> Items:
    """Return the stones that the rituals of these levels use up together."""
    rituals = [REQUIREMENTS[level].stones for level in levels if level in REQUIREMENTS]
    return as_items(tuple(map(sum, zip(NOTHING, *rituals, strict=True))))


def stones_due(level: int, under_way: bool) -> Items:
    """Return the stones needed next: a ritual's as it ends, and the next one's as that begins."""
    return stones_for(level, level + 1) if under_way else stones_for(level)


@cache
def targets(level: int, under_way: bool) -> tuple[Items, ...]:
    """Return what the nest should hold when it is served, in stages, the most urgent first.

    The last stage has a spare of each stone, since a thief may take one before anybody can react.
    """
    needed, due = stones_for(level), stones_due(level, under_way)
    spared = as_items(tuple(map(max, due.amounts, (each and each + 1 for each in needed.amounts))))
    return needed, due, spared.with_food(FOOD_IN_STORE)


def shortfall(needed: Items, there: Items) -> Items:
    return as_items(missing(needed.amounts, there.amounts))

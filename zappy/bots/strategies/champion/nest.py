"""What the nest's tile should hold, and how stones and food are put there.

What lies on the nest can be stolen and what is carried cannot. So supplies stay in pockets until
a ritual is about to end, and whoever has brought them stays to replace what a thief takes.
"""

from functools import cache

from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.moves import one_by_one
from zappy.bots.strategies.navigator import HOME
from zappy.game.items import Items, as_items
from zappy.game.resources import NOTHING, RESOURCES, STONES, missing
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
#: The nest is served from this many units before a ritual's end.
SERVING_TIME = 55
#: Others put things down at the same time, so a player looks again after this many.
AT_ONCE = 2


@cache
def stones_for(*levels: int) -> Items:
    """Return the stones that the rituals of these levels use up together."""
    rituals = [REQUIREMENTS[level].stones for level in levels if level in REQUIREMENTS]
    return as_items(tuple(map(sum, zip(NOTHING, *rituals, strict=True))))


def stones_due(level: int, under_way: bool) -> Items:
    """Return the stones needed next: a ritual's as it ends, and the next one's as that begins."""
    return stones_for(level, level + 1) if under_way else stones_for(level)


@cache
def _targets(level: int, under_way: bool) -> tuple[Items, ...]:
    """Return what the nest should hold when it is served, in stages, the most urgent first.

    The last stage has a spare of each stone, since a thief may take one before anybody can react.
    """
    needed, due = stones_for(level), stones_due(level, under_way)
    spared = as_items(tuple(map(max, due.amounts, (each and each + 1 for each in needed.amounts))))
    return needed, due, spared.with_food(FOOD_IN_STORE)


def shortfall(needed: Items, there: Items) -> Items:
    return as_items(missing(needed.amounts, there.amounts))


async def pick_up(member: Member, stones: Items, most: int) -> None:
    """Take some of these stones from the nest, chosen by chance since others may do the same."""
    choice = one_by_one(stones, STONES)
    for stone in member.player.random.sample(choice, min(most, len(choice))):
        if member.place == HOME:
            await member.player.take(stone)
            member.notice()


async def put_down_what_lacks(member: Member, there: Items, spare: Items) -> bool:
    """Put down a little of what the nest lacks most. Return whether the player had any."""
    for target in _targets(member.level or 1, member.due is not None):
        counts = tuple(map(min, shortfall(target, there).amounts, spare.amounts))
        if gifts := [each for each in RESOURCES for _ in range(counts[each])]:
            # By chance, so that those who serve together seldom choose the same.
            member.player.random.shuffle(gifts)
            for gift in gifts[:AT_ONCE]:
                if member.place == HOME:
                    await member.player.set(gift)
                    member.notice()
            return True
    return False

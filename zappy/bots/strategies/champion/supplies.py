"""Putting stones and food on the nest, just before they are needed.

What lies on the nest can be stolen and what is carried cannot. So supplies stay in pockets until
a ritual is about to end, and whoever has brought them stays to replace what a thief takes.
"""

from zappy.bots.kit.sight import Items, Tile
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.champion.nest import shortfall, targets
from zappy.bots.strategies.moves import one_by_one
from zappy.bots.strategies.navigator import HOME
from zappy.game.resources import RESOURCES, STONES

#: The nest is served from this many units before a ritual's end.
SERVING_TIME = 55
#: Others put things down at the same time, so a player looks again after this many.
AT_ONCE = 2


async def pick_up(member: Member, stones: Items, most: int) -> None:
    """Take some of these stones from the nest, chosen by chance since others may do the same."""
    choice = one_by_one(stones, STONES)
    for stone in member.player.random.sample(choice, min(most, len(choice))):
        if member.place == HOME:
            await member.player.take(stone)
            member.notice()


async def put_down_what_lacks(member: Member, nest: Tile, spare: Items) -> bool:
    """Put down a little of what the nest lacks most. Return whether the player had any."""
    for target in targets(member.level or 1, member.due is not None):
        counts = tuple(map(min, shortfall(target, nest.items).amounts, spare.amounts))
        if gifts := [each for each in RESOURCES for _ in range(counts[each])]:
            # By chance, so that those who serve together seldom choose the same.
            member.player.random.shuffle(gifts)
            for gift in gifts[:AT_ONCE]:
                if member.place == HOME:
                    await member.player.set(gift)
                    member.notice()
            return True
    return False

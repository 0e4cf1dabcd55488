"""The champion: six climbers do seven rituals on one tile, the nest, while others serve them.

This module gives each player its role. A newcomer learns it from what it sees on the tile that it
hatches on, and from the team's broadcasts. docs/ai/champion.md explains the roles.
"""

from zappy.bots import Player, Tile
from zappy.bots.strategies.champion.calls import CallKind
from zappy.bots.strategies.champion.climber import climb
from zappy.bots.strategies.champion.courier import run_errands
from zappy.bots.strategies.champion.founder import found_a_nest, is_the_first, wins_the_election
from zappy.bots.strategies.champion.member import Member
from zappy.bots.strategies.champion.nest import CLIMBERS
from zappy.bots.strategies.champion.scout import Scout
from zappy.bots.strategies.classicist import classicist
from zappy.game.rules.sets import RULES

#: So much food does not grow on one tile, so it is a nest whose climbers have been pushed off.
PILE_OF_FOOD = 7
#: The player from a starting egg that is told of this many free slots talks as it scouts.
DECOYS_SLOT = 1


async def champion(player: Player) -> None:
    # A nest needs eggs that give a teammate at once.
    if RULES[player.rules].incubation is not None:
        await classicist(player)
        return
    member = Member(player)
    await _play_the_first_role(member, await member.look())
    while not member.is_a_climber:
        if player.level > 1:
            return
        if not member.nest_is_lost:
            await Scout(member).harass()
            if not (member.nest_is_lost or member.is_a_climber):
                return
        elif await wins_the_election(member):
            await found_a_nest(member, await member.look(), await player.connect_nbr())
    await climb(member)


async def _play_the_first_role(member: Member, view: list[Tile]) -> None:
    player, here = member.player, view[0]
    if here.players > CLIMBERS + 1 or (here.players == 1 and here.items.food >= PILE_OF_FOOD):
        await run_errands(member, here)
    elif here.players > 1:
        await climb(member, rank=here.players)
        if player.level == 1:
            await run_errands(member, here)
    elif await is_the_first(member):
        await found_a_nest(member, view, player.free_slots)
    else:
        member.knows_the_way = False
        if player.free_slots == DECOYS_SLOT and CallKind.REMINDER not in member.heard_at:
            await Scout(member, talks=True).harass()

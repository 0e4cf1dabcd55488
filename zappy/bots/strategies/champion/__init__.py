"""The champion: six or more climbers do seven rituals on one tile, while couriers supply it.

Nobody gives orders. A newcomer learns its role from how many players share the tile that it
hatches on, and couriers learn what is needed from what lies there. docs/champion.md explains.
"""

from zappy.bots.player import Player
from zappy.bots.strategies.champion.body import Body
from zappy.bots.strategies.champion.climber import Climber
from zappy.bots.strategies.champion.courier import run_errand
from zappy.bots.strategies.champion.decoy import hears_a_decoy, lure
from zappy.bots.strategies.champion.founder import found_a_nest
from zappy.bots.strategies.champion.nest import CLIMBERS, is_stocked
from zappy.bots.strategies.classicist import classicist
from zappy.wire.dialects import DIALECTS

#: Of the starting slots, only the last few stay, as decoys.
DECOYS = 2


async def champion(player: Player) -> None:
    # Those who speak an older dialect mostly play the older game, where no crowd can rise.
    if DIALECTS[player.dialect].old_grammar:
        await classicist(player)
        return
    body = Body(player)
    view = await body.look()
    here = view[0]
    climber = Climber(body, here.players)
    if here.players > CLIMBERS:
        if not await run_errand(body, here):
            await climber.muster()
    elif here.players > 1:
        await climber.muster()
    elif is_stocked(here):
        await found_a_nest(body, view)
    elif await _is_the_first(player):
        # Eggs hatch oldest first, so the scattered ones must go before any laid at the nest.
        for _ in range(player.free_slots):
            player.call_teammate()
        await found_a_nest(body, view)
    elif player.free_slots < DECOYS:
        await lure(player)
        await found_a_nest(body, await body.look())
    # Whatever it set out to be, a player that a ritual has raised is a climber.
    if player.level > 1:
        await climber.climb()


async def _is_the_first(player: Player) -> bool:
    """The first calls in all the others, so only it sees the free slots stay as they were."""
    if player.free_slots:
        return await player.connect_nbr() >= player.free_slots
    return not await hears_a_decoy(player)

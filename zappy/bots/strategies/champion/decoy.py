"""A decoy talks all the time, far from the silent nest, so that hunters of voices come to it.

If the game goes on for long, it founds a nest of its own.
"""

import zlib

from zappy.bots.events import Message
from zappy.bots.player import Player
from zappy.bots.strategies.moves import gather
from zappy.game.resources import Resource

FOUNDS_A_NEST_AFTER = 4000

_LISTENS_FOR = 50


def _call(player: Player) -> bytes:
    return b"%08x" % zlib.crc32(b"decoy " + player.team.encode())


async def hears_a_decoy(player: Player) -> bool:
    """The only broadcast that a champion heeds. A forged one can but delay a lone founder."""
    until = player.age + _LISTENS_FOR
    while player.age < until:
        if any(isinstance(e, Message) and e.text == _call(player) for e in player.take_events()):
            return True
        await player.look()
    return False


async def lure(player: Player) -> None:
    while player.age < FOUNDS_A_NEST_AFTER * (1 + player.free_slots):
        player.broadcast(_call(player))
        await gather(player, [Resource.FOOD])

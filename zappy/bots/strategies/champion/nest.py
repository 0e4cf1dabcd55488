"""What the nest's tile should hold, and how it is kept populated."""

from zappy.bots.sight import Items, Tile
from zappy.bots.strategies.champion.body import HOME, Body
from zappy.game.elevation import REQUIREMENTS, WINNERS_NEEDED
from zappy.game.resources import Resource

CLIMBERS = WINNERS_NEEDED

#: Couriers cannot see the climbers' level, so they stock enough for any ritual and the next.
STOCK = Items(food=30, linemate=3, deraumere=4, sibur=5, mendiane=3, phiras=3, thystame=1)
STONES = [resource for resource in Resource if resource is not Resource.FOOD]

_PILE = 9


def is_stocked(tile: Tile) -> bool:
    """Whether this is a nest, even with nobody on it."""
    return sum(tile.items) >= _PILE


def has_stones_for(tile: Tile, level: int) -> bool:
    return all(
        have >= need for have, need in zip(tile.items, REQUIREMENTS[level].stones, strict=True)
    )


async def breed(body: Body) -> None:
    await body.go_to(HOME)
    body.player.fork()
    await body.player.call_teammate()

"""Typed results of Look and Inventory."""

from math import isqrt
from typing import NamedTuple

from zappy.game.events import Sight


class Items(NamedTuple):
    """Seven amounts, by name or by index: `items.food`, `items[Resource.FOOD]`."""

    food: int = 0
    linemate: int = 0
    deraumere: int = 0
    sibur: int = 0
    mendiane: int = 0
    phiras: int = 0
    thystame: int = 0


class Tile(NamedTuple):
    """A tile in view. It lies `ahead` steps forward and `right` steps to the right."""

    ahead: int
    right: int
    #: On its own tile, the viewer is one of them.
    players: int
    eggs: int
    items: Items


def as_tiles(sights: list[Sight]) -> list[Tile]:
    tiles = []
    for index, (players, eggs, stock) in enumerate(sights):
        row = isqrt(index)
        tiles.append(Tile(row, index - row * (row + 1), players, eggs, Items(*stock)))
    return tiles

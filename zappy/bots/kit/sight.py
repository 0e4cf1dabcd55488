"""Typed results of Look and Inventory, and the table of rituals in the same terms."""

from collections.abc import Mapping
from math import isqrt
from types import MappingProxyType
from typing import NamedTuple

from zappy.game.resources import Resource
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL
from zappy.wire.ai_replies import Sight


class Items(NamedTuple):
    """Seven amounts, by name or by index: `items.food`, `items[Resource.FOOD]`."""

    food: int = 0
    linemate: int = 0
    deraumere: int = 0
    sibur: int = 0
    mendiane: int = 0
    phiras: int = 0
    thystame: int = 0

    def lacks(self, *levels: int) -> list[Resource]:
        """Return the stones that are missing for the rituals of these levels, one entry a stone.

        Level 8 has no ritual, so nothing is missing for it.
        """
        needs = [RITUALS[level].stones for level in levels if level != TOP_LEVEL]
        return [
            stone
            for stone in Resource
            for _ in range(sum(need[stone] for need in needs) - self[stone])
        ]


class Ritual(NamedTuple):
    """What must be on one tile for a ritual: players of the same level, and stones."""

    players: int
    stones: Items


#: By the level that the players have before the ritual, 1 to 7.
RITUALS: Mapping[int, Ritual] = MappingProxyType(
    {level: Ritual(need.players, Items(*need.stones)) for level, need in REQUIREMENTS.items()}
)


class Tile(NamedTuple):
    """A tile in view. It lies `ahead` steps forward and `right` steps to the right."""

    ahead: int
    right: int
    #: On its own tile, the viewer is one of them.
    players: int
    eggs: int
    items: Items

    def lacks(self, level: int) -> list[Resource]:
        """Return the stones to set down here for the ritual of a level, one entry a stone."""
        return self.items.lacks(level)


def as_tiles(sights: list[Sight]) -> list[Tile]:
    tiles = []
    for index, (players, eggs, stock) in enumerate(sights):
        row = isqrt(index)
        tiles.append(Tile(row, index - row * (row + 1), players, eggs, Items(*stock)))
    return tiles

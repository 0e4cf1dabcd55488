"""The tiles that Look returns, and the table of rituals in the same terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import isqrt
from types import MappingProxyType

from zappy.game.items import KEPT_VALUES, Items, as_items
from zappy.game.resources import Resource
from zappy.game.rules.elevation import REQUIREMENTS
from zappy.game.values import Value
from zappy.wire.ai_replies import Sight


@dataclass(frozen=True, eq=False)
class Ritual(Value):
    """What must be on one tile for a ritual: players of the same level, and stones."""

    players: int
    stones: Items


#: By the level that the players have before the ritual, 1 to 7.
RITUALS: Mapping[int, Ritual] = MappingProxyType(
    {level: Ritual(need.players, as_items(need.stones)) for level, need in REQUIREMENTS.items()}
)


@dataclass(frozen=True, eq=False)
class Tile(Value):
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


@lru_cache(maxsize=KEPT_VALUES)
def _as_tile(index: int, sight: Sight) -> Tile:
    players, eggs, stock = sight
    row = isqrt(index)
    return Tile(row, index - row * (row + 1), players, eggs, as_items(stock))


def as_tiles(sights: list[Sight]) -> list[Tile]:
    return list(map(_as_tile, range(len(sights)), sights))

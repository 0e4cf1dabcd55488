"""Reads a view the right way round on a server that lists its rows from right to left.

Some do so for every facing, and some for only a few. No player knows where north is, so each has
to find out for itself.
"""

from collections.abc import Sequence
from itertools import product
from math import isqrt

from zappy.checker.server.stage.replies import SeenTile
from zappy.game.rules.geometry import FACINGS, turned

#: The sets of facings for which a server may mirror its rows.
PATTERNS = [
    frozenset(facing for facing, is_in in zip(FACINGS, flags, strict=True) if is_in)
    for flags in product((False, True), repeat=len(FACINGS))
]


def mirrored(tiles: Sequence[SeenTile]) -> list[SeenTile]:
    rows = (tiles[row * row : (row + 1) ** 2] for row in range(isqrt(len(tiles))))
    return [tile for row in rows for tile in reversed(row)]


def explains(pattern: frozenset[int], views: dict[int, list[SeenTile]]) -> bool:
    """Return whether the pattern fits four views from one tile, by facing.

    Each corner of the square round that tile is seen twice: on the right, and after a turn to the
    right on the left.
    """
    true = {f: mirrored(tiles) if f in pattern else tiles for f, tiles in views.items()}
    corners = [(true[facing][3], true[turned(facing, 1)][1]) for facing in FACINGS]
    return all(one.stock[1:] == other.stock[1:] for one, other in corners)

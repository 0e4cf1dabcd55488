"""Headings, fields of view and the direction of a sound, on a map that wraps."""

from collections.abc import Callable, Iterable
from functools import cache
from math import atan2, pi
from typing import Any

NORTH, EAST, SOUTH, WEST = FACINGS = (1, 2, 3, 4)
COMPASS = {NORTH: "north", EAST: "east", SOUTH: "south", WEST: "west"}

STEP = {NORTH: (0, -1), EAST: (1, 0), SOUTH: (0, 1), WEST: (-1, 0)}


def turned(facing: int, quarters_right: int) -> int:
    return (facing - 1 + quarters_right) % 4 + 1


@cache
def cone(facing: int, level: int) -> tuple[tuple[int, int], ...]:
    """The offsets of the tiles in view: row by row, each from the viewer's left to right."""
    dx, dy = STEP[facing]
    return tuple(
        (row * dx - side * dy, row * dy + side * dx)
        for row in range(level + 1)
        for side in range(-row, row + 1)
    )


def shortest(offset: int, size: int) -> int:
    """Cross the edge of the map only when that is strictly shorter."""
    if 2 * abs(offset) <= size:
        return offset
    return offset - size if offset > 0 else offset + size


def sound_direction(dx: int, dy: int, facing: int) -> int:
    """The neighbouring tile through which a sound from (dx, dy) reaches a listener.

    1 is ahead and the numbers run anticlockwise; 0 is the listener's own tile. On the
    border between two sectors, the next one anticlockwise wins.
    """
    if dx == dy == 0:
        return 0
    step_x, step_y = STEP[facing]
    ahead, left = dx * step_x + dy * step_y, dx * step_y - dy * step_x
    # Turn by quarters until the source lies in the front sector or the front-left one.
    direction = 1
    while not (-ahead <= 3 * left and left < 3 * ahead):
        ahead, left = left, -ahead
        direction += 2
    return direction if 3 * left < ahead else direction + 1


def equal_sector(dx: int, dy: int, facing: int) -> int:
    """Like `sound_direction`, but by eight sectors of 45 degrees."""
    step_x, step_y = STEP[facing]
    ahead, left = dx * step_x + dy * step_y, dx * step_y - dy * step_x
    # No tile lies on a border, since the tangent of 22.5 degrees is irrational.
    return round(atan2(left, ahead) / (pi / 4)) % 8 + 1 if dx or dy else 0


def side_came_from(step: tuple[int, int], size: tuple[int, int], facing: int) -> int:
    """What a player who was pushed by `step` is told, numbered like a sound."""
    return sound_direction(-step[0], -step[1], facing)


def side_of_old_tile(step: tuple[int, int], size: tuple[int, int], facing: int) -> int:
    """The same, but 0 on a map so narrow that the player is where it was."""
    return sound_direction(-step[0] * (size[0] > 1), -step[1] * (size[1] > 1), facing)


def side_pushed_to(step: tuple[int, int], size: tuple[int, int], facing: int) -> int:
    return sound_direction(*step, facing)


_KEPT_ANSWERS = 200_000
# An offset and a facing make one integer, which hashes far faster than a tuple.
_X, _Y, _ZERO = 1 << 14, 1 << 3, (1 << 24) + (1 << 13)


class Acoustics(dict[int, int]):
    """Says who hears a sound from where. It is asked for every listener, so keeps its answers."""

    def __init__(self, width: int, height: int, hearing: Callable[[int, int, int], int]) -> None:
        self._size = (width, height)
        self._hearing = hearing

    def directions(self, x: int, y: int, listeners: Iterable[Any]) -> dict[int, int]:
        """Return what each of these players hears, by its number."""
        source = _ZERO + x * _X + y * _Y
        return {ear.id: self[source - ear.x * _X - ear.y * _Y + ear.facing] for ear in listeners}

    def __missing__(self, key: int) -> int:
        if len(self) >= _KEPT_ANSWERS:
            self.clear()
        across, rest = divmod(key, _X)
        down, facing = divmod(rest, _Y)
        dx, dy = across - _ZERO // _X, down - _ZERO % _X // _Y
        width, height = self._size
        direction = self[key] = self._hearing(shortest(dx, width), shortest(dy, height), facing)
        return direction

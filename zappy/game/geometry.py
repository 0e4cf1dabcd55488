"""Headings, fields of view and the direction of a sound, on a map that wraps."""

from functools import cache

NORTH, EAST, SOUTH, WEST = FACINGS = (1, 2, 3, 4)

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


def push_direction(pusher_facing: int, victim_facing: int) -> int:
    """The side that an ejected player came from, numbered like a sound."""
    dx, dy = STEP[pusher_facing]
    return sound_direction(-dx, -dy, victim_facing)

"""The room's model. Every client that applies the same frames has the same one."""

import random
from collections.abc import Mapping
from typing import Any

from zappy.minigames.relay import RelayFrame

WIDTH = 24
HEIGHT = 14
STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}

Cell = tuple[int, int]

_CELLS = [(x, y) for y in range(HEIGHT) for x in range(WIDTH)]


def starting_cell(seed: int, player: int) -> Cell:
    cells = random.Random(seed).sample(_CELLS, len(_CELLS))
    return cells[player % len(cells)]


class Floor:
    """Where each player stands. The relay checks nothing, so any JSON value may come in."""

    def __init__(self, positions: Mapping[int, Any]) -> None:
        self.frame = 0
        self.cells: dict[int, Cell] = {}
        for player, position in sorted(positions.items()):
            free = [cell for cell in _CELLS if self._is_free(cell)]
            self.cells[player] = next((cell for cell in free if list(cell) == position), free[0])

    def apply(self, frame: RelayFrame) -> None:
        self.frame = frame.frame
        for player in frame.left:
            self.cells.pop(player, None)
        for each in frame.events:
            if each.id in self.cells and isinstance(each.event, str) and each.event in STEPS:
                (x, y), (dx, dy) = self.cells[each.id], STEPS[each.event]
                if self._is_free(target := (x + dx, y + dy)):
                    self.cells[each.id] = target

    def _is_free(self, cell: Cell) -> bool:
        x, y = cell
        return 0 <= x < WIDTH and 0 <= y < HEIGHT and cell not in self.cells.values()

"""How resources come onto the map."""

from dataclasses import dataclass

from zappy.game.board import Board
from zappy.game.dice import Dice


@dataclass(frozen=True)
class TopUp:
    """Every `period` units, put back on random tiles what the ground lacks of its quota."""

    per_hundred_tiles: tuple[int, ...]
    period: int

    def sow(self, board: Board, dice: Dice) -> None:
        area = len(board.stocks)
        layers = []
        for quota in self._quotas(area):
            layer = [0] * area
            for _ in range(quota):
                layer[dice.below(area)] += 1
            layers.append(layer)
        board.fill(layers)

    def refill(self, board: Board, dice: Dice) -> list[tuple[int, int]]:
        """Return the tiles that changed, each once."""
        area = len(board.stocks)
        changed = set()
        for resource, quota in enumerate(self._quotas(area)):
            for _ in range(quota - board.totals[resource]):
                x, y = divmod(dice.below(area), board.height)
                board.add(x, y, resource, 1)
                changed.add((x, y))
        return sorted(changed)

    def _quotas(self, area: int) -> list[int]:
        return [area * share // 100 for share in self.per_hundred_tiles]

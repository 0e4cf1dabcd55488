"""What lies on the ground, and how it comes there.

Each method that changes tiles returns them, once each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from zappy.game.dice import Dice
from zappy.game.resources import NOTHING, Resource, Stock, added

Tiles = Sequence[tuple[int, int]]


class Board:
    """A stock for each tile, column by column, with running totals."""

    def __init__(self, width: int, height: int, dice: Dice) -> None:
        self.stocks: list[Stock] = [NOTHING] * (width * height)
        self.totals = list(NOTHING)
        self._height = height
        self._dice = dice

    def random_tile(self) -> tuple[int, int]:
        return divmod(self._dice.below(len(self.stocks)), self._height)

    def add(self, x: int, y: int, resource: int, amount: int) -> Stock:
        """Change one amount and return the tile's new stock."""
        index = x * self._height + y
        stock = self.stocks[index] = added(self.stocks[index], resource, amount)
        self.totals[resource] += amount
        return stock

    def fill(self, amounts: Sequence[int]) -> None:
        """Replace the ground with so many of each resource, on random tiles."""
        area, below = len(self.stocks), self._dice.below
        layers = [[0] * area for _ in amounts]
        for layer, amount in zip(layers, amounts, strict=True):
            for _ in range(amount):
                layer[below(area)] += 1
        # Most tiles of a large map hold the same few stocks, so they share them.
        shared: dict[Stock, Stock] = {}
        self.stocks = [shared.setdefault(stock, stock) for stock in zip(*layers, strict=True)]
        self.totals = list(amounts)

    def scatter(self, amounts: Sequence[int]) -> Tiles:
        """Add so many of each resource, on random tiles."""
        changed = set()
        for resource, amount in enumerate(amounts):
            for _ in range(amount):
                x, y = tile = self.random_tile()
                self.add(x, y, resource, 1)
                changed.add(tile)
        return sorted(changed)

    def remove_food(self, amount: int) -> Tiles:
        """Take away this much food, each from the first tile after a random one that has any."""
        stocks, changed = self.stocks, set()
        for _ in range(min(amount, self.totals[Resource.FOOD])):
            index = self._dice.below(len(stocks))
            while not stocks[index][Resource.FOOD]:
                index = (index + 1) % len(stocks)
            changed.add(tile := divmod(index, self._height))
            self.add(*tile, Resource.FOOD, -1)
        return sorted(changed)


class Supply:
    """How resources come onto the map. With this base, none do but what players set down."""

    #: Units between refills, if there are any.
    period: int | None = None

    def starting_amounts(self, tiles: int, teams: int) -> Sequence[int]:
        return NOTHING

    def refill(self, board: Board) -> Tiles:
        return ()

    def after_food_taken(self, board: Board, amount: int) -> Tiles:
        """React to food being taken from the ground, or set down if the amount is negative."""
        return ()

    def after_births(self, board: Board, count: int) -> Tiles:
        """React to players being born, or dying if the count is negative."""
        return ()

    def after_ritual(self, board: Board, spent: Stock) -> Tiles:
        return ()


@dataclass(frozen=True)
class TopUp(Supply):
    """Every `period` units, put back on random tiles what the ground lacks of its quota."""

    per_hundred_tiles: tuple[int, ...]
    period: int = 20
    #: The quota of a resource whose share of a small map rounds down to none.
    least: int = 0

    def starting_amounts(self, tiles: int, teams: int) -> Sequence[int]:
        return self.quotas(tiles)

    def refill(self, board: Board) -> Tiles:
        quotas = self.quotas(len(board.stocks))
        lacks = [quota - total for quota, total in zip(quotas, board.totals, strict=True)]
        return board.scatter(lacks)

    def quotas(self, tiles: int) -> list[int]:
        """Return how many of each resource a map of so many tiles should hold."""
        return [tiles * share // 100 or self.least for share in self.per_hundred_tiles]


@dataclass(frozen=True)
class ConstantTotals(Supply):
    """What leaves the ground for good comes back at once, and each player brings food with it."""

    #: For each `tiles_a_set` tiles. The food is for each living player.
    one_set: tuple[int, ...]
    tiles_a_set: int
    #: On a large map a birth would stall the server, and bring far more than anyone can eat.
    most_food_a_player: int = 1000

    def starting_amounts(self, tiles: int, teams: int) -> Sequence[int]:
        area = max(tiles, teams * self.tiles_a_set)
        return [0, *(share * area // self.tiles_a_set for share in self.one_set[1:])]

    def after_food_taken(self, board: Board, amount: int) -> Tiles:
        return board.scatter([amount]) if amount > 0 else board.remove_food(-amount)

    def after_births(self, board: Board, count: int) -> Tiles:
        area = max(len(board.stocks), self.tiles_a_set)
        share = self.one_set[Resource.FOOD] * area // self.tiles_a_set
        return self.after_food_taken(board, count * min(share, self.most_food_a_player))

    def after_ritual(self, board: Board, spent: Stock) -> Tiles:
        return board.scatter(spent)

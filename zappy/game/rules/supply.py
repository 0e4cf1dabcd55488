"""How resources come onto the map. Each method that changes tiles returns them, once each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from zappy.game.board import Board
from zappy.game.dice import Dice
from zappy.game.resources import Resource, Stock

Tiles = Sequence[tuple[int, int]]


class Supply(Protocol):
    @property
    def period(self) -> int | None:
        """Units between refills, if there are any."""

    def populate(self, board: Board, dice: Dice, teams: int) -> None: ...

    def refill(self, board: Board, dice: Dice) -> Tiles:
        return ()

    def after_food_taken(self, board: Board, dice: Dice, amount: int) -> Tiles:
        """React to food being taken from the ground, or set down if the amount is negative."""
        return ()

    def after_births(self, board: Board, dice: Dice, count: int) -> Tiles:
        """React to players being born, or dying if the count is negative."""
        return ()

    def after_ritual(self, board: Board, dice: Dice, spent: Stock) -> Tiles:
        return ()


class NoSupply(Supply):
    """Nothing comes onto the map but what players set down."""

    period = None

    def populate(self, board: Board, dice: Dice, teams: int) -> None:
        pass


def _populate(board: Board, dice: Dice, amounts: Sequence[int]) -> None:
    area = len(board.stocks)
    layers = []
    for amount in amounts:
        layer = [0] * area
        for _ in range(amount):
            layer[dice.below(area)] += 1
        layers.append(layer)
    board.fill(layers)


def _scatter(board: Board, dice: Dice, amounts: Sequence[int]) -> Tiles:
    area = len(board.stocks)
    changed = set()
    for resource, amount in enumerate(amounts):
        for _ in range(amount):
            x, y = divmod(dice.below(area), board.height)
            board.add(x, y, resource, 1)
            changed.add((x, y))
    return sorted(changed)


@dataclass(frozen=True)
class TopUp(Supply):
    """Every `period` units, put back on random tiles what the ground lacks of its quota."""

    per_hundred_tiles: tuple[int, ...]
    period: int = 20
    #: The quota of a resource whose share of a small map rounds down to none.
    least: int = 0

    def populate(self, board: Board, dice: Dice, teams: int) -> None:
        _populate(board, dice, self.quotas(len(board.stocks)))

    def refill(self, board: Board, dice: Dice) -> Tiles:
        quotas = self.quotas(len(board.stocks))
        lacks = [quota - total for quota, total in zip(quotas, board.totals, strict=True)]
        return _scatter(board, dice, lacks)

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
    period: None = None

    def populate(self, board: Board, dice: Dice, teams: int) -> None:
        area = max(len(board.stocks), teams * self.tiles_a_set)
        _populate(
            board, dice, [0, *(share * area // self.tiles_a_set for share in self.one_set[1:])]
        )

    def after_food_taken(self, board: Board, dice: Dice, amount: int) -> Tiles:
        if amount > 0:
            return _scatter(board, dice, [amount])
        stocks, changed = board.stocks, set()
        for _ in range(min(-amount, board.totals[Resource.FOOD])):
            index = dice.below(len(stocks))
            while not stocks[index][Resource.FOOD]:
                index = (index + 1) % len(stocks)
            changed.add(tile := divmod(index, board.height))
            board.add(*tile, Resource.FOOD, -1)
        return sorted(changed)

    def after_births(self, board: Board, dice: Dice, count: int) -> Tiles:
        area = max(len(board.stocks), self.tiles_a_set)
        share = self.one_set[Resource.FOOD] * area // self.tiles_a_set
        return self.after_food_taken(board, dice, count * min(share, self.most_food_a_player))

    def after_ritual(self, board: Board, dice: Dice, spent: Stock) -> Tiles:
        return _scatter(board, dice, spent)

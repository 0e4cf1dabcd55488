"""What lies on the ground."""

from zappy.game.resources import NOTHING, Stock, added


class Board:
    """A stock for each tile, column by column, with running totals."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.stocks: list[Stock] = [NOTHING] * (width * height)
        self.totals = list(NOTHING)

    def stock(self, x: int, y: int) -> Stock:
        return self.stocks[x * self.height + y]

    def add(self, x: int, y: int, resource: int, amount: int) -> Stock:
        """Change one amount and return the tile's new stock."""
        index = x * self.height + y
        stock = self.stocks[index] = added(self.stocks[index], resource, amount)
        self.totals[resource] += amount
        return stock

    def fill(self, layers: list[list[int]]) -> None:
        """Replace the ground, given for each resource its amount on every tile."""
        # Most tiles of a large map hold the same few stocks, so they share them.
        shared: dict[Stock, Stock] = {}
        self.stocks = [shared.setdefault(stock, stock) for stock in zip(*layers, strict=True)]
        self.totals = [sum(layer) for layer in layers]

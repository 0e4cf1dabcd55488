"""Food and the six stones."""

from enum import IntEnum
from typing import Annotated

from msgspec import Meta


class Resource(IntEnum):
    """The value is the index on the wire and in a `Stock`."""

    FOOD = 0
    LINEMATE = 1
    DERAUMERE = 2
    SIBUR = 3
    MENDIANE = 4
    PHIRAS = 5
    THYSTAME = 6

    @property
    def label(self) -> str:
        return self.name.lower()


#: Seven amounts, indexed by `Resource`. Immutable, so that events can share them.
Stock = Annotated[tuple[int, ...], Meta(min_length=len(Resource), max_length=len(Resource))]

NOTHING: Stock = (0,) * len(Resource)


def added(stock: Stock, resource: int, amount: int) -> Stock:
    amounts = list(stock)
    amounts[resource] += amount
    return tuple(amounts)


def describe_stock(stock: Stock) -> str:
    """Say `2 food, 1 sibur`, or `nothing`."""
    parts = [f"{stock[resource]} {resource.label}" for resource in Resource if stock[resource]]
    return ", ".join(parts) or "nothing"

"""Food and the six stones."""

from enum import IntEnum
from typing import TYPE_CHECKING

from zappy.base.text import suggestion


class Resource(IntEnum):
    """Food, or one of the stones. The value is its index on the wire and in a `Stock`."""

    FOOD = 0
    LINEMATE = 1
    DERAUMERE = 2
    SIBUR = 3
    MENDIANE = 4
    PHIRAS = 5
    THYSTAME = 6

    __hash__ = int.__hash__

    def __bool__(self) -> bool:
        """Food is number 0, and would otherwise pass for no resource at all."""
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | bytes):
            raise TypeError(f"Resource.{self.name} can never equal {other!r}; compare its label")
        return int.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    @property
    def label(self) -> str:
        return self.name.lower()

    @classmethod
    def named(cls, name: str) -> "Resource":
        """Return the resource of a name such as "food", in any case. Raises `ValueError`."""
        if name.upper() not in cls.__members__:
            hint = suggestion(name, [resource.label for resource in cls])
            raise ValueError(f"there is no resource {name!r}{hint}")
        return cls[name.upper()]


if TYPE_CHECKING:
    #: Seven amounts, indexed by `Resource`. Immutable, so that events can share them.
    Stock = tuple[int, ...]
else:
    # The reader of replays checks the length by this. mypy cannot follow it through `tuple()`.
    Stock = tuple[(int,) * len(Resource)]

# Going through the enum itself is several times slower.
RESOURCES = tuple(Resource)
STONES = RESOURCES[1:]

NOTHING: Stock = (0,) * len(Resource)


def added(stock: Stock, resource: int, amount: int) -> Stock:
    amounts = list(stock)
    amounts[resource] += amount
    return tuple(amounts)


def missing(wanted: Stock, stock: Stock) -> Stock:
    """Return how much of each resource the stock has less than is wanted."""
    return tuple([max(0, want - have) for want, have in zip(wanted, stock, strict=True)])


def describe_stock(stock: Stock) -> str:
    """Say `2 food, 1 sibur`, or `nothing`."""
    parts = [f"{stock[resource]} {resource.label}" for resource in Resource if stock[resource]]
    return ", ".join(parts) or "nothing"

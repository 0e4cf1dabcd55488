"""An amount of each resource, as the authors of bots and of tests write and read it.

It is no tuple, since a tuple's `in`, `>=`, `+` and `len` would all give wrong answers.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from operator import add, ge
from typing import TYPE_CHECKING

from zappy.game.resources import RESOURCES, Resource, Stock
from zappy.game.rules.elevation import REQUIREMENTS, TOP_LEVEL
from zappy.game.values import Value

#: The same few stocks and tiles are seen again and again, so the latest are made only once.
KEPT_VALUES = 4096
_LABELS = [resource.label for resource in RESOURCES]


def not_a_resource(given: object) -> TypeError:
    example = f"Resource.named({given!r})" if isinstance(given, str) else "Resource.FOOD"
    return TypeError(f"give a Resource, such as {example}, not {given!r}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Items(Value):
    """An amount of each resource: `items.food`, or `items[Resource.FOOD]`.

    `resource in items` says whether there is one, `items >= other` whether there is at least as
    much of each, and `if items` whether there is anything. `+` adds the amounts.
    """

    food: int = 0
    linemate: int = 0
    deraumere: int = 0
    sibur: int = 0
    mendiane: int = 0
    phiras: int = 0
    thystame: int = 0
    #: All seven as a plain tuple, in the order of `Resource`.
    amounts: Stock = field(init=False, repr=False)

    def __post_init__(self) -> None:
        stones = self.linemate, self.deraumere, self.sibur, self.mendiane, self.phiras
        object.__setattr__(self, "amounts", (self.food, *stones, self.thystame))

    def _key(self) -> Stock:
        return self.amounts

    def __getitem__(self, resource: Resource) -> int:
        if type(resource) is not Resource:
            raise not_a_resource(resource)
        return self.amounts[resource]

    def __contains__(self, resource: Resource) -> bool:
        return self[resource] > 0

    def __bool__(self) -> bool:
        return any(self.amounts)

    def __add__(self, other: "Items") -> "Items":
        if not isinstance(other, Items):
            return NotImplemented
        return as_items(tuple(map(add, self.amounts, other.amounts)))

    def __ge__(self, other: "Items") -> bool:
        """Python answers `<=` with this too."""
        if not isinstance(other, Items):
            return NotImplemented
        return all(map(ge, self.amounts, other.amounts))

    # A type checker finds these mistakes only if it does not see the methods.
    if not TYPE_CHECKING:

        def __gt__(self, other: object) -> bool:
            # A pocket with food and no stones is neither less nor more than a ritual's stones.
            raise TypeError(
                "Items have no < or >. Write `items >= needed` for enough of each, "
                "`not items >= needed` for a lack, or compare one amount, such as items.food"
            )

        __lt__ = __gt__

        def __iter__(self) -> None:
            raise TypeError(
                "Items are not a list. Write `for resource in Resource` and `items[resource]`"
            )

    @property
    def stone_count(self) -> int:
        return sum(self.amounts) - self.food

    def with_food(self, food: int) -> "Items":
        """Return the same stones, with this much food."""
        return as_items((food, *self.amounts[1:]))

    def lacks(self, *levels: int) -> list[Resource]:
        """Return the stones that are missing for the rituals of these levels, one entry a stone.

        Level 8 has no ritual, so nothing is missing for it.
        """
        needs = [REQUIREMENTS[level].stones for level in levels if level != TOP_LEVEL]
        return [
            stone
            for stone in RESOURCES
            for _ in range(sum(need[stone] for need in needs) - self.amounts[stone])
        ]


@lru_cache(maxsize=KEPT_VALUES)
def as_items(stock: Stock) -> Items:
    return Items(**dict(zip(_LABELS, stock, strict=True)))

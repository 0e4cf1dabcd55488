"""Seeded chance."""

from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Draws only through `random()`, the one sequence that Python keeps across versions."""

    def __init__(self, seed: int | str) -> None:
        self._random = Random(seed)

    def below(self, bound: int) -> int:
        return int(self._random.random() * bound)

    def shuffled(self, items: list[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random.random())

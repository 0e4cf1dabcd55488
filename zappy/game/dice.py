"""Seeded chance."""

from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """A seeded generator. It uses only `random()`, whose sequence no Python version changes."""

    def __init__(self, seed: int | str) -> None:
        self._random = Random(seed)

    def below(self, bound: int) -> int:
        return int(self._random.random() * bound)

    def shuffled(self, items: list[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random.random())

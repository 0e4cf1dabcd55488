"""Gives each player of a team chance of its own that a seeded game can repeat."""

from collections import Counter
from random import Random


class Seeds:
    """Goes by what the game said, not by the order in which sockets connected: players who join
    at one moment are told different numbers of free slots."""

    def __init__(self, seed: int | str) -> None:
        self._seed = seed
        self._seen: Counter[tuple[str, int]] = Counter()

    def random_for(self, team: str, free_slots: int) -> Random:
        self._seen[team, free_slots] += 1
        return Random(f"{self._seed} {team} {free_slots} {self._seen[team, free_slots]}")

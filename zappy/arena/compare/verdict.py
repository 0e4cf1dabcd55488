"""Scores games, and decides from pairs of scores which of two versions is better."""

import math
from enum import StrEnum, auto
from typing import NamedTuple

from zappy.arena.compare.sequential import Bet
from zappy.game.rules.elevation import TOP_LEVEL, WINNERS_NEEDED

#: Two versions do not differ once their win rates are known to lie within this of each other, and
#: neither to do better on more than this share of seeds beyond one half.
MARGIN = 0.1

# In a game's score, 0.1 is what winning a tenth sooner is worth.
_WIN, _LEVEL, _FULL_PARTY, _EARLIEST = 3.0, 0.3, 0.18, 0.025


class Verdict(StrEnum):
    BETTER = auto()
    WORSE = auto()
    NO_DIFFERENCE = auto()
    UNDECIDED = auto()


class Showing(NamedTuple):
    """How one version did in one game."""

    has_won: bool
    #: The game's length.
    units: int
    #: Its highest level, its living players there, and when the first got there.
    level: int
    players_at_level: int
    level_at: int

    def score(self, max_units: int) -> float:
        """Rank any win above any other game: wins by their speed, the rest as a match would."""
        party = min(self.players_at_level, WINNERS_NEEDED) / WINNERS_NEEDED
        haste = 1 - self.level_at / max_units
        progress = _LEVEL * (self.level - 1) + _FULL_PARTY * party + _EARLIEST * haste
        if not self.has_won:
            return progress
        # Wins at the limit of units are all as slow, so only how far they got tells them apart.
        tie_break = progress / TOP_LEVEL * (self.units >= max_units)
        return _WIN + tie_break + math.log(max_units / max(1, self.units))


class Judge:
    """Is given one pair of games after another, and has a verdict that may be asked at any time."""

    def __init__(self, max_units: int) -> None:
        self._max_units = max_units
        self._total = 0.0
        self._better, self._worse = Bet(1), Bet(-1)
        # These win by ruling out that the gap is as wide as the margin, on either side.
        self._wins_are_close = [Bet(-side, side * MARGIN, limit=1) for side in (1, -1)]
        self._seeds_are_split = [Bet(-side, side * 2 * MARGIN, limit=1) for side in (1, -1)]

    def add(self, old: Showing, new: Showing) -> float:
        """Take the next pair, and return by how much the new version did better in it."""
        gain = new.score(self._max_units) - old.score(self._max_units)
        self._total += gain
        for bet in (self._better, self._worse):
            bet.add(gain)
        for bet in self._wins_are_close:
            bet.add(new.has_won - old.has_won)
        for bet in self._seeds_are_split:
            bet.add((gain > 0) - (gain < 0))
        return gain

    @property
    def verdict(self) -> Verdict:
        if self._better.is_won and self._total > 0:
            return Verdict.BETTER
        if self._worse.is_won and self._total < 0:
            return Verdict.WORSE
        if all(bet.is_won for bet in (*self._wins_are_close, *self._seeds_are_split)):
            return Verdict.NO_DIFFERENCE
        return Verdict.UNDECIDED

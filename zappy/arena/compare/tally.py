"""Keeps the pairs of games of a comparison, and sums them up."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from zappy.arena.compare.sequential import interval
from zappy.arena.compare.verdict import Judge, Showing, Verdict
from zappy.arena.match.job import BotResult, MatchResult

OLD, NEW = VERSIONS = ("old", "new")
_WORST_KEPT = 3


class Pair(NamedTuple):
    """The two versions' games on one seed."""

    seed: int
    opponent: str | None
    old: MatchResult
    new: MatchResult
    #: By how much the new version's score is the higher.
    gain: float


class Measure(Struct):
    """One thing that is compared, over the pairs to which it applies."""

    pairs: int
    #: Means.
    old: float
    new: float
    difference: float
    #: At 95%. None while there are too few pairs.
    interval: tuple[float, float] | None


class PairSummary(Struct):
    seed: int
    opponent: str | None
    #: `won`, `units`, `level`, `players_at_level` and `level_at` of each version.
    old: dict[str, int]
    new: dict[str, int]
    #: "old", "new" or None.
    better: str | None
    #: The folder of its two games, if that was kept.
    folder: str | None


class Comparison(Struct, kw_only=True):
    """The answer of `zappy compare`, as its JSON has it."""

    verdict: Verdict
    pairs: int
    games: int
    interrupted: bool
    #: The pairs in which each version did better, and those whose two games were the very same.
    new_did_better: int
    old_did_better: int
    same_games: int
    #: `win_rate`; `units_to_win` where both won; `level` where neither did; and where those levels
    #: were equal, `players_at_level` and `level_at`. One that applies to no pair is left out.
    measures: dict[str, Measure]
    worst_seeds: list[PairSummary]
    results: list[PairSummary]


class Tally:
    """The pairs so far. In every game the compared bot has the name `bot`."""

    def __init__(self, bot: str, max_units: int) -> None:
        self.bot = bot
        self.pairs: list[Pair] = []
        self._judge = Judge(max_units)

    @property
    def verdict(self) -> Verdict:
        return self._judge.verdict

    def add(self, opponent: str | None, old: MatchResult, new: MatchResult) -> None:
        gain = self._judge.add(self.showing(old), self.showing(new))
        self.pairs.append(Pair(old.seed, opponent, old, new, gain))

    def team(self, result: MatchResult) -> BotResult:
        return next(each for each in result.teams if each.name == self.bot)

    def showing(self, result: MatchResult) -> Showing:
        team, has_won = self.team(result), result.winner == self.bot
        return Showing(has_won, result.units, team.level, team.players_at_level, team.level_at)

    def count(self, side: int) -> int:
        """Return in how many pairs the new version did better, or for a `side` of -1 worse."""
        return sum(pair.gain * side > 0 for pair in self.pairs)

    def worst(self) -> list[Pair]:
        """Return the pairs in which the new version did worst, beside the old."""
        differing = [pair for pair in self.pairs if pair.gain]
        return sorted(differing, key=lambda pair: pair.gain)[:_WORST_KEPT]

    def troubled(self, version: str) -> list[Pair]:
        """Return the pairs in which that version crashed, or was put out."""
        teams = ((pair, self.team(getattr(pair, version))) for pair in self.pairs)
        return [pair for pair, team in teams if team.trouble or team.forfeit]

    def seeds_worth_keeping(self) -> set[int]:
        troubled = (pair for version in VERSIONS for pair in self.troubled(version)[:1])
        return {pair.seed for pair in (*self.pairs[:1], *self.worst(), *troubled)}

    def sum_up(self, folder_of: Callable[[int], str], interrupted: bool) -> Comparison:
        kept = self.seeds_worth_keeping()

        def summary(pair: Pair) -> PairSummary:
            old, new = (_facts(self.showing(game)) for game in (pair.old, pair.new))
            better = None if not pair.gain else NEW if pair.gain > 0 else OLD
            folder = folder_of(pair.seed) if pair.seed in kept else None
            return PairSummary(pair.seed, pair.opponent, old, new, better, folder)

        return Comparison(
            verdict=self.verdict,
            pairs=len(self.pairs),
            games=2 * len(self.pairs),
            interrupted=interrupted,
            new_did_better=self.count(1),
            old_did_better=self.count(-1),
            same_games=sum(pair.old.digest == pair.new.digest for pair in self.pairs),
            measures=dict(self._measures()),
            worst_seeds=list(map(summary, self.worst())),
            results=list(map(summary, self.pairs)),
        )

    def _measures(self) -> Iterator[tuple[str, Measure]]:
        every = [(self.showing(pair.old), self.showing(pair.new)) for pair in self.pairs]
        both_won = [(old, new) for old, new in every if old.has_won and new.has_won]
        neither = [(old, new) for old, new in every if not (old.has_won or new.has_won)]
        same_level = [(old, new) for old, new in neither if old.level == new.level]
        for name, field, pairs, limit in (
            ("win_rate", "has_won", every, 1),
            ("units_to_win", "units", both_won, None),
            ("level", "level", neither, None),
            ("players_at_level", "players_at_level", same_level, None),
            ("level_at", "level_at", same_level, None),
        ):
            if pairs:
                old, new = ([getattr(pair[n], field) for pair in pairs] for n in (0, 1))
                yield name, _measure(old, new, limit)


def _facts(showing: Showing) -> dict[str, int]:
    facts = showing._asdict()
    return {"won": facts.pop("has_won"), **facts}


def _measure(old: Sequence[float], new: Sequence[float], limit: float | None) -> Measure:
    differences = [after - before for before, after in zip(old, new, strict=True)]
    return Measure(
        len(old), fmean(old), fmean(new), fmean(differences), interval(differences, limit)
    )

"""Rates each version of each bot, and chooses the games that would teach the most."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from zappy.arena.ladder.store import StoredGame, Version
from zappy.arena.match.job import MatchResult
from zappy.arena.ratings import SCALE, RatedGame, Rating, chance, rate
from zappy.arena.worth import worth_of


class LadderStanding(NamedTuple):
    #: None for a bot that has not played yet.
    place: int | None
    bot: str
    rating: float
    uncertainty: float
    #: These count the games of its newest version.
    won: int
    drawn: int
    lost: int
    version: str | None
    #: As in `Worth`, and also of its newest version.
    level: int | None
    won_by_crash: int
    won_by_head_count: int


def version_ratings(versions: Sequence[Version], games: Sequence[StoredGame]) -> dict[int, Rating]:
    outcomes = [
        RatedGame(str(game.first), str(game.second), share)
        for game in games
        for _, _, share in game.result.shares()
    ]
    latest: dict[str, str] = {}
    earlier: dict[str, str] = {}
    for each in versions:
        if each.bot in latest:
            earlier[str(each.number)] = latest[each.bot]
        latest[each.bot] = str(each.number)
    rated = rate((str(each.number) for each in versions), outcomes, earlier)
    return {int(number): rating for number, rating in rated.items()}


def fates(games: Sequence[StoredGame]) -> defaultdict[int, Counter[str]]:
    """Return for each version's number how many of its games were "won", "drawn" and "lost"."""
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for game in games:
        for number, team in zip((game.first, game.second), game.result.teams, strict=True):
            counts[number][game.result.fate(team.name)] += 1
    return counts


def ranking(
    current: Collection[Version], rated: Mapping[int, Rating], games: Sequence[StoredGame]
) -> list[LadderStanding]:
    has_played, counts = {team.name for game in games for team in game.result.teams}, fates(games)
    means = {each.bot: round(rated[each.number].mean, 2) for each in current}
    rivals = [mean for bot, mean in means.items() if bot in has_played]
    results: defaultdict[int, list[MatchResult]] = defaultdict(list)
    for game in games:
        results[game.first].append(game.result)
        results[game.second].append(game.result)
    standings = [
        LadderStanding(
            1 + sum(mean > means[each.bot] for mean in rivals) if each.bot in has_played else None,
            each.bot,
            means[each.bot],
            round(rated[each.number].uncertainty, 2),
            counts[each.number]["won"],
            counts[each.number]["drawn"],
            counts[each.number]["lost"],
            each.version,
            *worth_of([each.bot], results[each.number])[each.bot],
        )
        for each in current
    ]
    return sorted(
        standings, key=lambda standing: (standing.place is None, standing.place, standing.bot)
    )


def choose_games(
    ready: Sequence[int], rated: Mapping[int, Rating], games: Sequence[StoredGame], count: int
) -> list[tuple[int, int]]:
    """Return pairs of the `ready` versions, each in the order of its sides.

    A game teaches most when its result is open and its bots' ratings are uncertain. Each chosen
    game is taken as played, and a pair that has met often is worth less than a fresh one.
    """
    variance = {number: rated[number].uncertainty ** 2 for number in ready}
    met = Counter((min(game[1:3]), max(game[1:3])) for game in games)
    openness = {
        (a, b): (expected := chance(rated[a].mean - rated[b].mean)) * (1 - expected)
        for a, b in combinations(sorted(ready), 2)
    }

    def worth(pair: tuple[int, int]) -> float:
        return openness[pair] * (variance[pair[0]] + variance[pair[1]]) / math.sqrt(1 + met[pair])

    chosen = []
    for _ in range(count if openness else 0):
        pair = max(openness, key=worth)
        chosen.append((pair[1], pair[0]) if met[pair] % 2 else pair)
        met[pair] += 1
        for number in pair:
            variance[number] = 1 / (1 / variance[number] + openness[pair] / SCALE**2)
    return chosen

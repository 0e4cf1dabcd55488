"""What a number of games can and cannot tell."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from zappy.arena.match.job import MatchResult

SIGNIFICANCE = 0.05

_Z_95 = 1.959964


def win_rate_interval(wins: float, games: int) -> tuple[float, float]:
    """Return Wilson's interval, at 95%, for games that are independent of each other."""
    centre = (wins + _Z_95**2 / 2) / (games + _Z_95**2)
    half = _Z_95 * math.sqrt(wins * (games - wins) / games + _Z_95**2 / 4) / (games + _Z_95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def sign_test(wins: int, losses: int) -> float:
    """Return the chance that equal bots would split so many trials at least this unevenly."""
    games = wins + losses
    tail = sum(math.comb(games, fewer) for fewer in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << games))


class BotSummary(Struct):
    name: str
    wins: int
    win_rate: float
    interval: tuple[float, float]
    #: Of its wins by elevation.
    median_units: float | None


class Summary(Struct):
    games: int
    maps: int
    draws: int
    #: Most wins first.
    bots: list[BotSummary]
    #: Between the first two, by the maps on which each won more games than the other.
    p_value: float | None
    significant: bool


def summarise(names: Sequence[str], results: Sequence[MatchResult]) -> Summary:
    """The games of one map often go alike, so it is the maps that count as independent trials."""
    maps, bots = len({result.seed for result in results}), []
    for name in names:
        won = [result for result in results if result.winner == name]
        units = [result.units for result in won if result.reason == "elevation"]
        rate = len(won) / len(results)
        interval = win_rate_interval(rate * maps, maps)
        bots.append(BotSummary(name, len(won), rate, interval, median(units) if units else None))
    bots.sort(key=lambda bot: -bot.wins)
    p_value = None
    if len(bots) > 1:
        first, second = (Counter(r.seed for r in results if r.winner == b.name) for b in bots[:2])
        # Any two might have come out as the best.
        choices = math.comb(len(bots), 2)
        p_value = min(1.0, choices * sign_test(len(first - second), len(second - first)))
    draws = len(results) - sum(bot.wins for bot in bots)
    is_significant = p_value is not None and p_value < SIGNIFICANCE
    return Summary(len(results), maps, draws, bots, p_value, is_significant)

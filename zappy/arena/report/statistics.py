"""What a number of games can and cannot tell."""

import math
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from zappy.arena.match.job import MatchResult

SIGNIFICANCE = 0.05

_Z_95 = 1.959964


def win_rate_interval(wins: int, games: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    centre = (wins + _Z_95**2 / 2) / (games + _Z_95**2)
    half = _Z_95 * math.sqrt(wins * (games - wins) / games + _Z_95**2 / 4) / (games + _Z_95**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def sign_test(wins: int, losses: int) -> float:
    """The chance that equal bots would split their decisive games at least this unevenly."""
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
    draws: int
    #: Most wins first.
    bots: list[BotSummary]
    #: Between the first two.
    p_value: float | None
    significant: bool


def summarise(names: Sequence[str], results: Sequence[MatchResult]) -> Summary:
    bots = []
    for name in names:
        won = [result for result in results if result.winner == name]
        units = [result.units for result in won if result.reason == "elevation"]
        interval = win_rate_interval(len(won), len(results))
        bots.append(
            BotSummary(
                name, len(won), len(won) / len(results), interval, median(units) if units else None
            )
        )
    bots.sort(key=lambda bot: -bot.wins)
    p_value = sign_test(bots[0].wins, bots[1].wins) if len(bots) > 1 else None
    draws = len(results) - sum(bot.wins for bot in bots)
    return Summary(
        len(results), draws, bots, p_value, p_value is not None and p_value < SIGNIFICANCE
    )

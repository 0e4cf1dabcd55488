"""Rates bots from all their games at once, so that the order of the games cannot matter.

The model is Bradley and Terry's: a lead of d points wins with the chance 1 / (1 + e^(-d/6)).
Before its first game a bot is taken to be 25 ± 8.3. The ratings are the most probable ones given
the games, and an uncertainty comes from how sharply that probability peaks, the others held fixed.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zappy.arena.match.job import MatchResult

START, START_UNCERTAINTY, SCALE = 25.0, 25 / 3, 6.0

_PRECISION, _MOST_PASSES, _LONGEST_STEP = 1e-5, 2000, SCALE


class Rating(NamedTuple):
    mean: float
    #: One standard deviation.
    uncertainty: float


class Outcome(NamedTuple):
    first: str
    second: str
    #: The first bot's: 1 for a win, 0.5 for a draw, 0 for a loss.
    share: float
    #: How many games it counts for.
    weight: float = 1


def chance(lead: float) -> float:
    return 1 / (1 + math.exp(-lead / SCALE))


def outcomes_of(results: Iterable[MatchResult]) -> Iterator[Outcome]:
    """A larger game counts as one, spread over the rivals. A bot that never ran is not rated."""
    for result in results:
        ran = {team.name for team in result.teams if team.log}
        for first, second, share in result.shares():
            if first in ran and second in ran:
                yield Outcome(first, second, share, 1 / (len(ran) - 1))


def rate(names: Iterable[str], outcomes: Iterable[Outcome]) -> dict[str, Rating]:
    # For each bot and rival: the share won, and the games. Sorted, since sums of floats vary.
    met: dict[str, dict[str, list[float]]] = {
        name: defaultdict(lambda: [0.0, 0.0]) for name in sorted(names)
    }
    for first, second, share, weight in sorted(outcomes):
        for bot, rival, won in ((first, second, share), (second, first, 1 - share)):
            met[bot][rival][0] += won * weight
            met[bot][rival][1] += weight
    leads, sharpness = dict.fromkeys(met, 0.0), {}
    active = [bot for bot in met if met[bot]]
    for _ in range(_MOST_PASSES):
        largest = 0.0
        for bot, rivals in met.items():
            slope, sharpness[bot] = -leads[bot] / START_UNCERTAINTY**2, START_UNCERTAINTY**-2
            for rival, (won, games) in rivals.items():
                expected = chance(leads[bot] - leads[rival])
                slope += (won - games * expected) / SCALE
                sharpness[bot] += games * expected * (1 - expected) / SCALE**2
            step = max(-_LONGEST_STEP, min(_LONGEST_STEP, slope / sharpness[bot]))
            leads[bot] += step
            largest = max(largest, abs(step))
        # The answer averages START, and moving all bots there at once saves many passes.
        drift = sum(leads[bot] for bot in active) / max(1, len(active))
        leads |= {bot: leads[bot] - drift for bot in active}
        if largest < _PRECISION:
            break
    return {bot: Rating(START + leads[bot], sharpness[bot] ** -0.5) for bot in met}

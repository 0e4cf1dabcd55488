"""Rates bots from all their games at once, so that the order of the games cannot matter.

The model is Bradley and Terry's: a lead of d points wins with the chance 1 / (1 + e^(-d/6)).
Before its first game a bot is taken to be 25 ± 8.3. The ratings are the most probable ones given
the games, and an uncertainty comes from how sharply that probability peaks, the others held fixed.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from zappy.arena.match.job import MatchResult

START, START_UNCERTAINTY, SCALE = 25.0, 25 / 3, 6.0
#: How much a new version of a bot is expected to differ from the last, as a standard deviation.
VERSION_CHANGE = 4.0

_PRECISION, _MOST_PASSES, _LONGEST_STEP = 1e-5, 2000, SCALE


class Rating(NamedTuple):
    mean: float
    #: One standard deviation.
    uncertainty: float


class RatedGame(NamedTuple):
    first: str
    second: str
    #: The first bot's: 1 for a win, 0.5 for a draw, 0 for a loss.
    share: float
    #: How many games it counts for.
    weight: float = 1


def chance(lead: float) -> float:
    return 1 / (1 + math.exp(-lead / SCALE))


def outcomes_of(results: Iterable[MatchResult]) -> Iterator[RatedGame]:
    """A larger game counts as one, spread over the rivals. A bot that never ran is not rated."""
    for result in results:
        ran = {team.name for team in result.teams if team.log}
        for first, second, share in result.shares():
            if first in ran and second in ran:
                yield RatedGame(first, second, share, 1 / (len(ran) - 1))


def rate(
    names: Iterable[str], outcomes: Iterable[RatedGame], earlier: Mapping[str, str] = {}
) -> dict[str, Rating]:
    """Rate the `names`, among which the versions of one bot stand oldest first.

    `earlier` gives the version before each later one, which starts at that one's rating.
    """
    names = list(names)
    # For each bot and rival: the share won, and the games. Sorted, since sums of floats vary.
    met: dict[str, dict[str, list[float]]] = {
        name: defaultdict(lambda: [0.0, 0.0]) for name in sorted(names)
    }
    for first, second, share, weight in sorted(outcomes):
        for bot, rival, won in ((first, second, share), (second, first, 1 - share)):
            met[bot][rival][0] += won * weight
            met[bot][rival][1] += weight
    lines = {name: [name] for name in met if name not in earlier}
    for name in names:
        if name in earlier:
            lines[name] = lines.pop(earlier[name])
            lines[name].append(name)
    leads, variances = dict.fromkeys(met, 0.0), {}
    active = [line for line in lines.values() if any(map(met.get, line))]
    for _ in range(_MOST_PASSES):
        largest = 0.0
        for line in lines.values():
            evidence = [_evidence(bot, met[bot], leads) for bot in line]
            fitted = _fit_versions(evidence, [leads[bot] for bot in line])
            farthest = max(abs(mean - leads[b]) for b, (mean, _) in zip(line, fitted, strict=True))
            for bot, (mean, variance) in zip(line, fitted, strict=True):
                leads[bot] += (mean - leads[bot]) * _LONGEST_STEP / max(_LONGEST_STEP, farthest)
                variances[bot] = variance
            largest = max(largest, farthest)
        # The first versions average START, and moving all bots there at once saves many passes.
        drift = sum(leads[line[0]] for line in active) / max(1, len(active))
        leads |= {bot: leads[bot] - drift for line in active for bot in line}
        if largest < _PRECISION:
            break
    return {bot: Rating(START + leads[bot], math.sqrt(variances[bot])) for bot in met}


def _evidence(
    bot: str, rivals: Mapping[str, list[float]], leads: Mapping[str, float]
) -> tuple[float, float]:
    """Return how the log-likelihood of a bot's games rises with its lead, and how it curves."""
    slope = sharpness = 0.0
    for rival, (won, games) in rivals.items():
        expected = chance(leads[bot] - leads[rival])
        slope += (won - games * expected) / SCALE
        sharpness += games * expected * (1 - expected) / SCALE**2
    return slope, sharpness


def _fit_versions(
    evidence: list[tuple[float, float]], leads: list[float]
) -> list[tuple[float, float]]:
    """Return a better lead, and its variance, for each version of one bot, oldest first.

    This is a Kalman smoother: forwards, each version starts from the one before and takes in its
    own games; backwards, each learns from the one after.
    """
    fitted, mean, variance = [], 0.0, START_UNCERTAINTY**2
    for (slope, sharpness), lead in zip(evidence, leads, strict=True):
        variance = 1 / (1 / variance + sharpness)
        mean += variance * (slope + sharpness * (lead - mean))
        fitted.append((mean, variance))
        variance += VERSION_CHANGE**2
    for index in reversed(range(len(fitted) - 1)):
        (mean, variance), (later_mean, later_variance) = fitted[index : index + 2]
        gain = variance / (expected := variance + VERSION_CHANGE**2)
        fitted[index] = (
            mean + gain * (later_mean - mean),
            variance + gain**2 * (later_variance - expected),
        )
    return fitted

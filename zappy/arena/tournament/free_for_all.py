"""A format whose games have three or more teams."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations

from zappy.arena.tournament.formats import Meeting, Play

FREE_FOR_ALL = "free-for-all"
FEWEST_TEAMS, USUAL_TEAMS, USUAL_ROUNDS = 3, 4, 3


def group_sizes(bots: int, teams: int) -> list[int]:
    """Return even sizes, of at most `teams` unless that would leave a group too small."""
    groups = max(1, min(math.ceil(bots / teams), bots // FEWEST_TEAMS))
    return [len(range(group, bots, groups)) for group in range(groups)]


def rounds_of(bots: int, teams: int, rounds: int | None) -> list[list[int]]:
    """Return the sizes of the groups, for each round."""
    sizes = group_sizes(bots, teams)
    return [sizes] * (rounds or (USUAL_ROUNDS if len(sizes) > 1 else 1))


def free_for_all_scores(
    bots: Sequence[str], played: list[Meeting]
) -> dict[str, tuple[Fraction, Fraction]]:
    """Return each bot's points, and its games won.

    A meeting gives up to one point, however many bots and games it has: the share of its rivals
    that the bot finished ahead of, where finishing level counts half.
    """
    points, wins = dict.fromkeys(bots, Fraction()), dict.fromkeys(bots, Fraction())
    for meeting in (each for each in played if each.is_over):
        worth = Fraction(1, len(meeting.games) * (len(meeting.bots) - 1))
        for game in meeting.games.values():
            ran = {team.name for team in game.teams if team.log} | {game.winner}
            for first, second, share in game.shares():
                if first in ran or second in ran:
                    points[first] += worth * Fraction(share)
                    points[second] += worth * Fraction(1 - share)
            if game.winner is not None:
                wins[game.winner] += 1
    return {bot: (points[bot], wins[bot]) for bot in bots}


def free_for_all(bots: Sequence[str], play: Play, rounds: int | None, teams: int) -> list[str]:
    played: list[Meeting] = []
    met: Counter[tuple[str, ...]] = Counter()
    for number, sizes in enumerate(rounds_of(len(bots), teams, rounds), 1):
        groups: list[list[str]] = [[] for _ in sizes]
        # Each bot joins those whom it has met least; in the first round that spreads the seeds.
        for bot in bots:
            open_groups = [g for g, size in zip(groups, sizes, strict=True) if len(g) < size]
            min(open_groups, key=lambda g: (sum(met[bot, x] for x in g), len(g))).append(bot)
        met.update(pair for group in groups for pair in permutations(group, 2))
        play(this_round := [Meeting(f"Round {number}", tuple(group)) for group in groups])
        played += this_round
    return sorted(bots, key=free_for_all_scores(bots, played).__getitem__, reverse=True)

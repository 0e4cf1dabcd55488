"""What a bot's results are worth: how far it got, and how many of its wins were flukes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from zappy.arena.match.job import Fluke, MatchResult

#: What decided a game, in words.
FLUKES = {Fluke.CRASH: "a crash", Fluke.HEAD_COUNT: "a head count at level 1"}


class Worth(NamedTuple):
    #: The highest that it reached in any game; None if it joined none.
    level: int | None
    #: Its wins that a rival's crash decided, and those that a head count at level 1 did.
    won_by_crash: int
    won_by_head_count: int


def worth_of(bots: Iterable[str], games: Iterable[MatchResult]) -> dict[str, Worth]:
    """Return what these games show of each of these bots."""
    levels: dict[str, int] = {}
    wins: Counter[tuple[str | None, Fluke | None]] = Counter()
    for game in games:
        wins[game.winner, game.fluke] += 1
        for team in game.teams:
            if team.joined:
                levels[team.name] = max(team.level, levels.get(team.name, 0))
    return {
        bot: Worth(levels.get(bot), wins[bot, Fluke.CRASH], wins[bot, Fluke.HEAD_COUNT])
        for bot in bots
    }

"""Who meets whom. A format is given the bots, best seed first, and returns them ranked.

Each is a pure function of the outcomes that `play` returns, so a tournament resumes by running
its formats again.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from zappy.arena.match.job import WALKOVER, MatchResult


@dataclass
class Meeting:
    """The games of some bots, as a rule two, in one round. The best seed is first."""

    #: Its maps' seeds follow from this, so a reworded name would lose the stored games.
    round: str
    bots: tuple[str, ...]
    #: By key, in order.
    games: dict[str, MatchResult] = field(default_factory=dict)
    #: False while some of its games have yet to be played.
    is_over: bool = True
    #: Whether it is between bots that have lost once already in a double elimination.
    is_in_lower_bracket: bool = False

    def wins(self, bot: str) -> int:
        return sum(game.winner == bot for game in self.games.values())

    @property
    def winner(self) -> str | None:
        best, second, *_ = sorted(self.bots, key=self.wins, reverse=True)
        return best if self.wins(best) > self.wins(second) else None

    @property
    def is_drawn(self) -> bool:
        """Two bots that could not even start have not drawn."""
        undecided = self.is_over and self.winner is None
        return undecided and any(game.reason != WALKOVER for game in self.games.values())

    @property
    def advancing(self) -> str:
        return self.winner or self.bots[0]


#: Plays these meetings out, all at once.
Play = Callable[[list[Meeting]], None]


def _points(played: list[Meeting]) -> Counter[str]:
    """In halves: two for a win and one for a draw."""
    points: Counter[str] = Counter()
    for meeting in played:
        if meeting.is_drawn:
            points.update(meeting.bots)
        elif meeting.is_over and meeting.winner:
            points[meeting.winner] += 2
    return points


def _game_wins(played: list[Meeting]) -> Counter[str | None]:
    return Counter(game.winner for meeting in played for game in meeting.games.values())


class Score(NamedTuple):
    """Greater is better. Points are in halves."""

    points: int
    opponents_points: int
    games_won: int
    byes: int


def swiss_scores(
    bots: Sequence[str], played: list[Meeting], absent: Collection[str] = ()
) -> dict[str, Score]:
    """A bye is a win, except for a bot that is `absent`, which could not have played."""
    rounds, met = len({meeting.round for meeting in played}), _opponents(bots, played)
    byes = Counter({bot: rounds - len(met[bot]) for bot in bots})
    points, wins = _points(played), _game_wins(played)
    points.update({bot: 2 * byes[bot] for bot in bots if bot not in absent})
    return {
        bot: Score(points[bot], sum(points[each] for each in met[bot]), wins[bot], byes[bot])
        for bot in bots
    }


def _opponents(bots: Sequence[str], played: list[Meeting]) -> dict[str, list[str]]:
    met: dict[str, list[str]] = {bot: [] for bot in bots}
    for first, second in (meeting.bots for meeting in played):
        met[first].append(second)
        met[second].append(first)
    return met


def round_robin_scores(bots: Sequence[str], played: list[Meeting]) -> dict[str, tuple[int, int]]:
    """Return each bot's points, in halves, and its games won."""
    points, wins = _points(played), _game_wins(played)
    return {bot: (points[bot], wins[bot]) for bot in bots}


def swiss_rounds(bots: int, rounds: int | None) -> int:
    return rounds or math.ceil(math.log2(bots))


def round_robin(bots: Sequence[str], play: Play, rounds: int | None) -> list[str]:
    played = [Meeting("All play all", pair) for pair in combinations(bots, 2)]
    play(played)
    return sorted(bots, key=round_robin_scores(bots, played).__getitem__, reverse=True)


def swiss(
    bots: Sequence[str],
    play: Play,
    rounds: int | None,
    find_absent: Callable[[], Collection[str]] = frozenset,
) -> list[str]:
    """`find_absent` returns the bots that cannot play, going by the games so far."""
    played: list[Meeting] = []

    def table() -> list[str]:
        scores = swiss_scores(bots, played, absent := find_absent())
        return sorted(bots, key=lambda bot: (bot not in absent, scores[bot][:3]), reverse=True)

    for number in range(1, swiss_rounds(len(bots), rounds) + 1):
        order, met = table(), _opponents(bots, played)
        if len(order) % 2:
            order.remove(max(reversed(order), key=lambda bot: len(met[bot])))
        pairs = _pair_up(order, met, iter(range(_PAIRING_TRIES))) or zip(
            order[::2], order[1::2], strict=True
        )
        this_round = [Meeting(f"Round {number}", pair) for pair in pairs]
        play(this_round)
        played += this_round
    return table()


# The search can be long when rematches are hard to avoid; then they are allowed.
_PAIRING_TRIES = 100_000


def _pair_up(
    order: list[str], met: dict[str, list[str]], tries: Iterator[int]
) -> list[tuple[str, str]] | None:
    """Neighbours in the table, with no rematch."""
    if not order:
        return []
    first, *others = order
    for other in others:
        if next(tries, None) is None:
            break
        if other not in met[first]:
            rest = _pair_up([each for each in others if each != other], met, tries)
            if rest is not None:
                return [(first, other), *rest]
    return None


_Slots = list[str | None]


def double_elimination(bots: Sequence[str], play: Play, rounds: int | None) -> list[str]:
    out: list[str] = []

    def knock_out(name: str, slots: _Slots, is_lower: bool) -> tuple[_Slots, _Slots]:
        """Neighbours meet; an empty slot is a bye. Return the winners and the losers."""
        pairs = [
            sorted(filter(None, slots[at : at + 2]), key=bots.index)
            for at in range(0, len(slots), 2)
        ]
        meetings = {
            pair[0]: Meeting(name, (pair[0], pair[1]), is_in_lower_bracket=is_lower)
            for pair in pairs
            if len(pair) == 2
        }
        play(list(meetings.values()))
        winners = [
            meetings[pair[0]].advancing if len(pair) == 2 else next(iter(pair), None)
            for pair in pairs
        ]
        losers = [
            next((bot for bot in pair if bot != winner), None)
            for pair, winner in zip(pairs, winners, strict=True)
        ]
        if is_lower:
            out.extend(sorted(filter(None, losers), key=bots.index, reverse=True))
        return winners, losers

    upper, lower = knock_out("Upper round 1", seeded(bots), False)
    number = 1
    while len(upper) > 1:
        lower, _ = knock_out(f"Lower round {2 * number - 1}", lower, True)
        upper, dropped = knock_out(f"Upper round {number + 1}", upper, False)
        # Crossed, so that two who have just met do not meet again at once.
        crossed = [bot for pair in zip(lower, reversed(dropped), strict=True) for bot in pair]
        lower, _ = knock_out(f"Lower round {2 * number}", crossed, True)
        number += 1
    winners, losers = knock_out("Final", upper + lower, False)
    if winners != upper:
        winners, losers = knock_out("Second final", upper + lower, False)
    return [*filter(None, winners + losers), *reversed(out)]


def seeded(bots: Sequence[str]) -> _Slots:
    """Return a bracket's first slots. The best seeds meet last, and get the byes."""
    order = [0]
    while len(order) < len(bots):
        order = [seed for each in order for seed in (each, 2 * len(order) - 1 - each)]
    return [bots[seed] if seed < len(bots) else None for seed in order]


ROUND_ROBIN, SWISS, KNOCKOUT = "round-robin", "swiss", "double-elimination"
#: Those in which bots meet in pairs.
FORMATS = {ROUND_ROBIN: round_robin, SWISS: swiss, KNOCKOUT: double_elimination}

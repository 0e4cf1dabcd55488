"""Works out how a tournament stands, and which games come next, from its plan and stored games.

Nothing here plays or writes. The formats are run from the start each time, so a ruling on an early
game changes the later rounds by itself. A stored game is found again by its bots and its map, and
so it still counts if a ruling has only moved its meeting within the round.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count

from msgspec import structs

from zappy.arena.match.job import OVERRULED, MatchResult
from zappy.arena.series import Fixture, seed_of, take_turns
from zappy.arena.tournament import formats
from zappy.arena.tournament.formats import KNOCKOUT, ROUND_ROBIN, SWISS, Meeting
from zappy.arena.tournament.free_for_all import FREE_FOR_ALL, free_for_all, rounds_of
from zappy.arena.tournament.plan import Plan, Stage
from zappy.arena.tournament.store import KEY, Record

#: A game's stage, its number in its meeting, the seed of its map, and its bots.
_Identity = tuple[int, int, int, frozenset[str]]


@dataclass
class PlayedStage:
    number: int
    stage: Stage
    #: Those who entered it, best seed first.
    bots: list[str]
    meetings: list[Meeting] = field(default_factory=list)
    #: Empty until the stage is over.
    ranking: list[str] = field(default_factory=list)
    #: The bots that cannot play, as of its last game. They are placed behind all that can.
    absent: set[str] = field(default_factory=set)
    #: Those to whom a bye gives no point: the same, but none in a tournament from before schema 3.
    without_byes: set[str] = field(default_factory=set)


class _GamesAreDue(Exception):
    """Stops a format at the first round that is not over."""


class Progress:
    """How a tournament stands: its stages so far, the games that count, and those that are due."""

    def __init__(self, plan: Plan, record: Record) -> None:
        self.plan = plan
        self.record = record
        #: Those that have begun.
        self.stages: list[PlayedStage] = []
        #: As the last stage that is over left it.
        self.ranking = list(plan.entries)
        self.due: list[Fixture] = []
        #: The games that count, as rulings have left them, and each one's place in words.
        self.results: dict[str, MatchResult] = {}
        self.titles: dict[str, str] = {}
        self._took_part: set[str] = set()
        self._failed_to_join: set[str] = set()
        self._overruled = {each.game: each for each in record.rulings if each.kind == "overrule"}
        void = {each.game for each in record.rulings if each.kind == "again"}
        self._stored = {
            identity_of(key, game): key for key, game in record.games.items() if key not in void
        }
        with suppress(_GamesAreDue):
            self._run_formats()

    @property
    def is_over(self) -> bool:
        return not self.due

    def fewest_games(self) -> int:
        """Return how many games the whole tournament has at least."""
        total, bots = len(self.results) + len(self.due), len(self.ranking)
        for number, stage in enumerate(self.plan.stages):
            bots = min(stage.top or bots, bots)
            begun = len(self.stages[number].meetings) if number < len(self.stages) else 0
            for size in _meeting_sizes(stage, bots)[begun:]:
                total += stage.best_of // 2 + 1 if stage.best_of else stage.games or size
        return total

    def _run_formats(self) -> None:
        size = len(self.ranking)
        for number, stage in enumerate(self.plan.stages, 1):
            size = min(stage.top or size, size)
            # Where all play all, the order only numbers the games.
            if number == 1 and (stage.format != ROUND_ROBIN or stage.top):
                self.ranking = self._absent_last(self.ranking)
            self.stages.append(played := PlayedStage(number, stage, self.ranking[:size]))
            play = partial(self._fill_round, played)
            if stage.format == FREE_FOR_ALL:
                ranking = free_for_all(played.bots, play, stage.rounds, stage.teams)
            elif stage.format == SWISS:
                ranking = formats.swiss(played.bots, play, stage.rounds, self._absent_for_pairing)
            else:
                ranking = formats.FORMATS[stage.format](played.bots, play, stage.rounds)
            self.ranking[:size] = played.ranking = self._absent_last(ranking)

    def _absent(self) -> set[str]:
        """Return the bots that have failed to build or to join, and have joined no game so far."""
        entered = self.record.entered
        broken = {name for name, each in entered.items() if each.began_broken or each.problem}
        return (broken | self._failed_to_join) - self._took_part

    def _absent_for_pairing(self) -> set[str]:
        """A tournament keeps the pairing with which it began, or its games would cease to count."""
        entered = self.record.entered
        return {
            bot
            for bot in self._absent()
            if bot in entered and entered[bot].began_broken is not None
        }

    def _absent_last(self, bots: list[str]) -> list[str]:
        return sorted(bots, key=self._absent_for_pairing().__contains__)

    def _fill_round(self, played: PlayedStage, round_: list[Meeting]) -> None:
        for meeting in round_:
            played.meetings.append(meeting)
            while meeting.is_over and (games := _next_games(played.stage, meeting)):
                for game in games:
                    self._fill_game(played, meeting, game)
        played.absent, played.without_byes = self._absent(), self._absent_for_pairing()
        if self.due:
            raise _GamesAreDue

    def _fill_game(self, played: PlayedStage, meeting: Meeting, game: int) -> None:
        # Everybody in a round gets the same maps.
        map_number, bots = take_turns(meeting.bots, game)
        seed = seed_of(self.plan.heading.seed, played.number, meeting.round, map_number)
        stage = [f"Stage {played.number}"] if len(self.plan.stages) > 1 else []
        place = (*stage, meeting.round, f"game {game + 1}")
        key = self._stored.get((played.number, game + 1, seed, frozenset(meeting.bots)))
        if key is None:
            meeting.is_over = False
            key = self._free_key(f"{played.number}-{len(played.meetings)}-{game + 1}")
            self.due.append(Fixture(key, bots, seed, place))
            return
        result = self.record.games[key]
        if ruling := self._overruled.get(key):
            result = structs.replace(result, winner=ruling.winner, reason=OVERRULED)
            self._took_part.update(filter(None, [ruling.winner]))
        for team in (each for each in result.teams if each.log):
            (self._took_part if team.joined else self._failed_to_join).add(team.name)
        self.results[key] = meeting.games[key] = result
        self.titles[key] = " · ".join(place)

    def _free_key(self, place: str) -> str:
        keys = (f"{place}.{number}" if number > 1 else place for number in count(1))
        return next(key for key in keys if key not in self.record.games)


def identity_of(key: str, game: MatchResult) -> _Identity:
    parts = KEY.fullmatch(key)
    assert parts is not None
    return int(parts[1]), int(parts[3]), game.seed, frozenset(team.name for team in game.teams)


def _next_games(stage: Stage, meeting: Meeting) -> range:
    """Return the numbers, from 0, of the meeting's games that are sure to be needed next."""
    played = len(meeting.games)
    if stage.best_of is None:
        return range(played, stage.games or len(meeting.bots))
    first, second = map(meeting.wins, meeting.bots)
    left = stage.best_of - played
    return range(played, played + min(left, (left - abs(first - second)) // 2 + 1))


def _meeting_sizes(stage: Stage, bots: int) -> Sequence[int]:
    """Return the number of bots in each meeting that the stage is sure to have."""
    if stage.format == FREE_FOR_ALL:
        return list(chain(*rounds_of(bots, stage.teams, stage.rounds)))
    if stage.format == SWISS:
        return [2] * (bots // 2 * formats.swiss_rounds(bots, stage.rounds))
    return [2] * (2 * bots - 2 if stage.format == KNOCKOUT else bots * (bots - 1) // 2)

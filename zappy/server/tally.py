"""Keeps what a game's result needs and the game itself forgets."""

from collections import Counter
from collections.abc import Sequence

from zope.interface import implementer

from zappy.game import events as ev
from zappy.game.engine import Game
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.world import Team
from zappy.replay.layout import Digest
from zappy.replay.result import UNFINISHED, Result, TeamResult
from zappy.server.interfaces import IGameObserver, Timing

#: A team's departed players who are listed one by one. Earlier ones count in its total.
_LISTED_DEPARTURES = 1000
_NOTED = frozenset({ev.Joined, ev.Adopted, ev.Hatched, ev.Gone, ev.GameOver})


@implementer(IGameObserver)
class Tally:
    def __init__(self, game: Game, clock: str, with_digest: bool) -> None:
        self._game = game
        self._clock = clock
        self._digest = Digest() if with_digest else None
        self._reason = UNFINISHED
        self._teams_of: dict[int, str] = {}
        self._joined: Counter[str] = Counter()
        self._departed_idle: Counter[str] = Counter()
        self._departed: dict[str, dict[int, int]] = {team: {} for team in game.teams}

    def observe(self, events: Sequence[ev.Event]) -> None:
        if self._digest is not None and self._reason == UNFINISHED:
            self._digest.observe(events)
        if _NOTED.isdisjoint(map(type, events)):
            return
        for event in events:
            if isinstance(event, ev.Joined | ev.Hatched):
                self._teams_of[event.player] = event.team
                self._joined[event.team] += isinstance(event, ev.Joined)
            elif isinstance(event, ev.Gone):
                team = self._teams_of.pop(event.player)
                self._departed_idle[team] += event.idle
                departed = self._departed[team]
                departed[event.player] = event.idle
                if len(departed) > _LISTED_DEPARTURES:
                    del departed[next(iter(departed))]
            elif isinstance(event, ev.GameOver):
                self._reason = str(event.ending)

    def result(self, timing: Timing) -> Result:
        game = self._game
        return Result(
            winner=game.world.winner,
            reason=self._reason,
            units=game.units,
            seed=game.settings.seed,
            rules=game.settings.rules,
            clock=self._clock,
            digest=None if self._digest is None else str(self._digest),
            reproducible=not timing.doubts,
            not_reproducible_because=list(timing.doubts),
            teams=[self._team_result(team, timing) for team in game.teams.values()],
        )

    def _team_result(self, team: Team, timing: Timing) -> TeamResult:
        living = {each.id: each.idle_ticks(self._game.now) for each in team.players.values()}
        idle = sorted((self._departed[team.name] | living).items())
        return TeamResult(
            name=team.name,
            level=team.best_level,
            level_at=team.best_since // TICKS_PER_UNIT,
            players_at_level=sum(each.level == team.best_level for each in team.players.values()),
            players=len(team.players),
            joined=self._joined[team.name],
            thinking_ms=round(1000 * timing.thinking_seconds.get(team.name, 0)),
            timeouts=timing.timeouts[team.name],
            idle_units=(self._departed_idle[team.name] + sum(living.values())) // TICKS_PER_UNIT,
            idle_units_by_player={player: ticks // TICKS_PER_UNIT for player, ticks in idle},
        )

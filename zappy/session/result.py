"""Keeps what a game's result needs and the game itself forgets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from zappy.game import events as ev
from zappy.game.units import TICKS_PER_UNIT
from zappy.game.view import GameView, TeamView
from zappy.replay.format import Digest
from zappy.replay.result import UNFINISHED, Mistake, Result, TeamResult

#: A team's departed players who are listed one by one. Earlier ones count in its total.
_LISTED_DEPARTURES = 1000
_NOTED = frozenset({ev.Joined, ev.Adopted, ev.Hatched, ev.Gone, ev.GameOver, ev.RitualEnded})


class TeamFate(NamedTuple):
    """What went wrong with a team's program. `TeamResult` explains the fields."""

    forfeit: str | None = None
    trouble: str | None = None
    last_output: Sequence[str] = ()
    trouble_at: int | None = None
    trouble_player: int | None = None


class MatchFacts(NamedTuple):
    """What only a match knows of its game. The defaults are for a game outside of any."""

    #: These two replace the game's own, unless they are None.
    reason: str | None = None
    clock: str | None = None
    real_time_because: str | None = None
    voided: Sequence[str] = ()
    fates: Mapping[str, TeamFate] = {}
    irreproducible_because: Sequence[str] = ()
    #: Why it is not known whether the bots would play the same again.
    may_differ_because: Sequence[str] = ("its bots may draw chance that the seed does not decide",)


class ResultKeeper:
    """Makes a game's result, from its events and from what its clock and its match report."""

    def __init__(self, game: GameView, clock: str, with_digest: bool) -> None:
        self.clock = clock
        #: By team: the wall time that the game waited for its players, and how often it gave up.
        self.thinking_seconds: defaultdict[str, float] = defaultdict(float)
        self.timeouts: Counter[str] = Counter()
        #: By team; None stands for the clients that never had one.
        self.mistakes: defaultdict[str | None, list[Mistake]] = defaultdict(list)
        self._match_facts: Callable[[], MatchFacts] = MatchFacts
        self._irreproducible_because: dict[str, str] = {}
        self._game = game
        self._digest = Digest() if with_digest else None
        self._reason = UNFINISHED
        self._teams_of: dict[int, str] = {}
        self._rituals = self._shared_rituals = 0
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
            elif isinstance(event, ev.RitualEnded) and event.raised:
                self._rituals += 1
                self._shared_rituals += len(set(map(self._teams_of.get, event.raised))) > 1
            elif isinstance(event, ev.GameOver):
                self._reason = str(event.ending)

    def irreproducible(self, kind: str, why: str) -> None:
        """Note why the same seed may not give this game again. The first of each kind is kept."""
        self._irreproducible_because.setdefault(kind, f"{why}, at unit {self._game.units}")

    def ask_for_match_facts(self, facts: Callable[[], MatchFacts]) -> None:
        """Have `facts` called for each result, since a game can be won at any moment."""
        self._match_facts = facts

    def result(self) -> Result:
        """Return the result of the game as it stands."""
        game, facts = self._game, self._match_facts()
        reasons = [*self._irreproducible_because.values(), *facts.irreproducible_because]
        if self.clock == "realtime":
            reasons = ["the game ran in real time"]
        may_differ_because = [] if reasons else list(facts.may_differ_because)
        return Result(
            winner=game.winner,
            reason=facts.reason or self._reason,
            units=game.units,
            seed=game.settings.seed,
            rules=game.settings.rules,
            clock=facts.clock or self.clock,
            real_time_because=facts.real_time_because,
            digest=None if self._digest is None else str(self._digest),
            reproducible=None if may_differ_because else not reasons,
            not_reproducible_because=reasons,
            may_differ_because=may_differ_because,
            teams=[self._team_result(team, facts) for team in game.teams.values()],
            rituals=self._rituals,
            shared_rituals=self._shared_rituals,
            voided=list(facts.voided),
            mistakes=self.mistakes[None],
        )

    def _team_result(self, team: TeamView, facts: MatchFacts) -> TeamResult:
        fate = facts.fates.get(team.name, TeamFate())
        living = {each.id: each.idle_ticks(self._game.now) for each in team.players.values()}
        idle = sorted((self._departed[team.name] | living).items())
        return TeamResult(
            name=team.name,
            level=team.best_level,
            level_at=team.best_since // TICKS_PER_UNIT,
            players_at_level=sum(each.level == team.best_level for each in team.players.values()),
            players=len(team.players),
            joined=self._joined[team.name],
            thinking_ms=round(1000 * self.thinking_seconds[team.name]),
            timeouts=self.timeouts[team.name],
            idle_units=(self._departed_idle[team.name] + sum(living.values())) // TICKS_PER_UNIT,
            idle_units_by_player={player: ticks // TICKS_PER_UNIT for player, ticks in idle},
            timing=self.clock,
            forfeit=fate.forfeit,
            trouble=fate.trouble,
            last_output=list(fate.last_output),
            trouble_at=fate.trouble_at,
            trouble_player=fate.trouble_player,
            mistakes=self.mistakes[team.name],
        )

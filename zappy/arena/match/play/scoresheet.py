"""Writes down how one try at a game stands: as a line of progress, and as a result."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from zappy.arena.match.job import BotResult, MatchResult, MatchRules
from zappy.arena.match.play.debugging.stops import Stops
from zappy.arena.match.play.referee import Referee
from zappy.arena.match.play.side import Side
from zappy.arena.match.play.timing import Timing
from zappy.server.host import GameHost
from zappy.session.result import MatchFacts, TeamFate


class Try(NamedTuple):
    """One attempt to play a game."""

    timing: Timing
    #: Why each earlier try was void, and whether this one may be too.
    voided: list[str]
    may_be_void: bool
    #: The reactor's time at the start of the first try.
    first_began_at: float


class Scoresheet(NamedTuple):
    """Reads a try's progress and result from its server, its referee and its teams."""

    rules: MatchRules
    this_try: Try
    server: GameHost
    referee: Referee
    sides: Mapping[str, Side]
    stops: Stops

    def progress(self) -> str:
        game = self.server.view
        names = {team: side.entrant.name for team, side in self.sides.items()}
        levels = ", ".join(
            f"{name} at level {game.teams[team].best_level}"
            if self.referee.teams[team].has_joined
            else f"{name} has not joined"
            for team, name in names.items()
        )
        awaited = sorted(names[team] for team in self.server.clock.thinking_teams())
        line = f"Unit {game.units}: {levels}"
        if why := self.this_try.timing.real_time_because:
            return f"{line}; in real time, because {why}"
        return f"{line}; waiting for {', '.join(awaited)}" if awaited else line

    def match_facts(self) -> MatchFacts:
        timing, sides = self.this_try.timing, self.sides.values()
        return MatchFacts(
            reason=self.referee.ending,
            clock=timing.clock if timing.real_time_because else self.rules.clock,
            real_time_because=timing.real_time_because,
            voided=self.this_try.voided,
            fates={team: self._fate_of(team) for team in self.referee.teams},
            irreproducible_because=[
                f"{side.entrant.name} {why}"
                for team, side in self.sides.items()
                if (why := self._why_speed_counted(team))
            ],
            may_differ_because=[why for side in sides for why in side.may_differ_because()]
            + ["it was held, and a debugger can change a bot"] * self.stops.has_been_held,
        )

    def result(self, notes: Sequence[str]) -> MatchResult:
        """`notes` are further things that the user should know."""
        game = self.server.result()
        teams = [
            BotResult(
                **structs.asdict(structs.replace(team, name=side.entrant.name)),
                team=team.name,
                exits=dict(side.processes.exits),
                log=side.log,
                teammates=side.entrant.teammates,
                players_crashed=self.referee.teams[team.name].troubles.players_crashed,
                crashed_after_broadcast=self.referee.teams[team.name].troubles.came_after_broadcast,
            )
            for team, side in zip(game.teams, self.sides.values(), strict=True)
        ]
        winner = game.winner and self.sides[game.winner].entrant.name
        return MatchResult(
            **structs.asdict(structs.replace(game, winner=winner, teams=list(teams))),
            seconds=round(self.server.reactor.seconds() - self.this_try.first_began_at, 2),
            advice="\n".join(filter(None, [self._advice(), *notes])) or None,
        )

    def _fate_of(self, team: str) -> TeamFate:
        record = self.referee.teams[team]
        if record.troubles.came_after_broadcast and not record.fate.last_output:
            last_lines = self.sides[team].processes.output.log.last_lines()
            return record.fate._replace(last_output=last_lines)
        return record.fate

    def _advice(self) -> str | None:
        if why := self.this_try.timing.lockstep_because:
            return f"Played in lockstep, where sleeping and thinking are free, because {why}"
        return self.rules.unheeded_settings()

    def _why_speed_counted(self, team: str) -> str | None:
        side = self.sides[team]
        if side.processes.fault or self.referee.teams[team].has_waited_too_long:
            return "was stopped, at a moment that depends on this computer"
        if side.clocked and side.clocked.was_charged:
            return "computed or spun for long, so this computer's speed counted"
        return None

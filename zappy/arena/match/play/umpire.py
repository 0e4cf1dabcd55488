"""Runs one try at a game: brings the referee its facts, and carries its decisions out."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec import structs
from twisted.internet.defer import Deferred, gatherResults
from twisted.internet.interfaces import IDelayedCall
from twisted.internet.task import LoopingCall

from zappy.arena.match.entrant import PER_SLOT
from zappy.arena.match.job import BotResult, Job, MatchResult
from zappy.arena.match.play.referee import ELEVATION, UNIT_LIMIT, Limits, Moment, Referee
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.side import Side
from zappy.arena.match.play.stalls import StallWatch
from zappy.arena.match.play.timing import Timing
from zappy.base.errors import UserError
from zappy.game import events as ev
from zappy.game.actions import Action, DeclareWinner, SetPaused
from zappy.game.units import TICKS_PER_UNIT
from zappy.programs.descendants import kill_descendants
from zappy.programs.supervised import Crash
from zappy.replay.format import Note
from zappy.server.clocks.settings import LOCKSTEP, VIRTUAL
from zappy.server.clocks.virtual import VirtualClock
from zappy.session.result import Ruling
from zappy.session.session import Observer

_BEAT_SECONDS = 0.1
_NOTED = frozenset(
    {ev.Joined, ev.Adopted, ev.Abandoned, ev.Hatched, ev.Gone, ev.EggLaid, ev.GameOver}
)


class Void(NamedTuple):
    """The host has spoilt the try, so the game must be played again."""

    why: str


class NeedsRealTime(NamedTuple):
    """A team cannot live on the game's clock, so the game must be played again in real time."""

    why: str


class Try(NamedTuple):
    timing: Timing
    #: Why each earlier try was void, and whether this one may be too.
    voided: list[str]
    may_be_void: bool
    #: The reactor's time at the start of the first try.
    first_began_at: float


class Umpire(Observer):
    steers = True

    def __init__(self, job: Job, service: MatchServer, this_try: Try) -> None:
        self._sides: dict[str, Side] = {}
        self._job = job
        self._service = service
        self._try = this_try
        self._server = server = service.server
        rules = job.rules
        self._referee = Referee(
            {team: entrant.teammates == PER_SLOT for team, entrant in service.entrants.items()},
            Limits(rules.start_ms / 1000, rules.max_seconds, rules.max_processes),
        )
        self._team_of: dict[int, str] = {}
        self._outcome: str | Void | NeedsRealTime | None = None
        self._ended: Deferred[None] = Deferred()
        self._next_review: IDelayedCall | None = None
        server.session.results.ask_for_ruling(self._ruling)
        server.subscribe(self)
        self.wake_at = self._last_tick = rules.max_units * TICKS_PER_UNIT

    async def play(self) -> MatchResult | Void | NeedsRealTime:
        """Play to the end. Raises `UserError` if this computer cannot run a team."""
        server = self._server
        self._service.startService()
        if self._try.timing.clock != LOCKSTEP:
            self._operate(SetPaused(True))
        if isinstance(server.clock, VirtualClock):
            server.clock.on_obstacle = self._met_obstacle
        for team in self._service.entrants:
            on_change, on_crash = partial(self._changed, team), partial(self._crashed, team)
            self._sides[team] = Side(self._job, self._service, team, on_change, on_crash)
        self._stalls, self._beat_at = StallWatch(server.reactor), self._now()
        self._review()
        beat = LoopingCall(self._beat)
        beat.clock = server.reactor
        beat.start(_BEAT_SECONDS, now=False).addErrback(self._ended.errback)
        await self._ended
        beat.stop()
        outcome = self._outcome if isinstance(self._outcome, tuple) else self._result()
        await self._clear_away()
        return outcome

    def progress(self) -> str:
        """Return one line on how the game stands."""
        game, entrants = self._server.view, self._service.entrants
        levels = ", ".join(
            f"{entrant.name} at level {game.teams[team].best_level}"
            if self._referee.teams[team].has_joined
            else f"{entrant.name} has not joined"
            for team, entrant in entrants.items()
        )
        awaited = sorted(entrants[team].name for team in self._server.clock.thinking_teams())
        line = f"Unit {game.units}: {levels}"
        if self._try.timing.real_time_because:
            return f"{line}; in real time"
        return f"{line}; waiting for {', '.join(awaited)}" if awaited else line

    # Facts

    def events(self, events: Sequence[ev.Event]) -> None:
        game = self._server.view
        # What a bot printed before a command is read at that command's tick.
        for side in self._sides.values():
            side.read_printed_lines()
        if game.winner is not None:
            self._record_printed_lines()
        if not events:
            self._woken()
        if _NOTED.isdisjoint(map(type, events)):
            return
        for event in events:
            if isinstance(event, ev.Joined):
                self._team_of[event.player] = event.team
                self._referee.teams[event.team].player_joined()
            elif isinstance(event, ev.Gone | ev.Abandoned) and event.player in self._team_of:
                record = self._referee.teams[self._team_of.pop(event.player)]
                died = isinstance(event, ev.Gone) and event.cause is not ev.Cause.DISCONNECTED
                (record.player_died if died else record.player_left)(self._now())
        if self._empty_teams():
            self.wake_at = game.now
        self._review_in(0)

    def _woken(self) -> None:
        now = self._server.view.now
        self.wake_at = self._last_tick if now < self._last_tick else math.inf
        if now >= self._last_tick:
            self._decide(UNIT_LIMIT)
        # Exiting or rejoining takes time, which must not decide the game's length.
        elif self._outcome is None and self._empty_teams():
            self._operate(SetPaused(True))

    def _changed(self, team: str) -> None:
        if self._outcome is not None:
            return
        processes = self._sides[team].processes
        if processes.ended.called and self._referee.teams[team].forfeit is None:
            if processes.fault is None:
                self._void(f"the supervisor of {self._sides[team].entrant.name} was killed")
            self._referee.teams[team].rule_out(
                processes.fault or "its processes' supervisor was killed"
            )
        if processes.fault or processes.ended.called:
            # The bots' time may be standing still for this very team.
            self._review()
        else:
            self._review_in(0)

    def _crashed(self, team: str, crash: Crash) -> None:
        self._referee.teams[team].crashed(crash, self._now())

    def _met_obstacle(self, team: str, why: str) -> None:
        if self._outcome is None:
            self._end(NeedsRealTime(f"{self._sides[team].entrant.name} {why}"))

    def _beat(self) -> None:
        """Count the wall time for which each team has kept the game waiting."""
        before, self._beat_at = self._beat_at, self._now()
        seconds = self._seconds_run()
        records = self._referee.teams
        rejoining = {team for team in self._empty_teams() if records[team].has_joined}
        awaited = self._server.clock.thinking_teams() | rejoining
        # On the game's clock, a team that is no slower than real time keeps nobody waiting.
        played = (self._beat_at.unit - before.unit) / self._server.view.frequency
        for team, record in records.items():
            earned = played if self._try.timing.clock == VIRTUAL else 0
            record.kept_waiting(seconds * (team in awaited) - earned)
        self._record_printed_lines()
        if any(each.has_waited_too_long and not each.forfeit for each in records.values()):
            self._review()

    def _seconds_run(self) -> float:
        """Return the wall time since the last call, and void a game that a stall has harmed."""
        lap = self._stalls.lap()
        if lap.stalled and self._try.timing.clock != VIRTUAL:
            self._void(f"the computer stopped the game for {lap.stalled:.0f} s")
        return lap.ran

    def _now(self) -> Moment:
        return Moment(self._server.clock.timers.seconds(), self._server.view.units)

    def _empty_teams(self) -> list[str]:
        teams, records = self._server.view.teams, self._referee.teams
        return [team for team in teams if not (teams[team].connected or records[team].forfeit)]

    # Decisions

    def _review_in(self, seconds: float) -> None:
        """On the bots' clock, so that a review comes at the same point in each game from a seed."""
        if self._next_review is not None and self._next_review.active():
            self._next_review.cancel()
        if self._outcome is None:
            self._next_review = self._server.clock.timers.callLater(seconds, self._review)

    def _review(self) -> None:
        game = self._server.view
        if game.winner is not None:
            self._decide(ELEVATION)
        if self._outcome is not None:
            return
        facts = {team: side.facts() for team, side in self._sides.items()}
        decision = self._referee.review(facts, self._now())
        for team, count in decision.starts.items():
            for _ in range(count):
                self._sides[team].processes.start()
        if decision.ending is not None:
            self._decide(decision.ending)
            return
        for team in decision.out:
            self._sides[team].dismiss()
        if not decision.may_run:
            self._review_in(_BEAT_SECONDS)
        elif game.paused:
            self._operate(SetPaused(False))

    def _void(self, why: str) -> None:
        if self._outcome is None and self._try.may_be_void:
            self._end(Void(why))

    def _decide(self, reason: str) -> None:
        """End the game, unless a last look shows that it cannot count."""
        self._seconds_run()
        if isinstance(clock := self._server.clock, VirtualClock):
            clock.inspect()
        if self._outcome is not None:
            return
        self._outcome = reason
        if self._server.view.winner is None:
            standings = {team.name: team.standing for team in self._server.result().teams}
            if (winner := self._referee.winner(standings)) is not None:
                self._operate(DeclareWinner(winner))
        self._end(reason)

    def _end(self, outcome: str | Void | NeedsRealTime) -> None:
        self._outcome = outcome
        self._record_printed_lines()
        self._server.finish(repeatable=True)
        # Not in the middle of whatever the game was doing.
        self._server.reactor.callLater(0, self._ended.callback, None)

    def _operate(self, action: Action) -> None:
        self._server.clock.operate(action, catch_up=False, repeatable=True)

    # What is left of the game

    def _record_printed_lines(self) -> None:
        lines = [line for side in self._sides.values() for line in side.take_printed_lines()]
        if lines and self._service.recorder is not None:
            self._service.recorder.note(Note("", sorted(lines, key=lambda line: line.time)))

    def _ruling(self) -> Ruling:
        timing, sides = self._try.timing, self._sides.values()
        slow = [side.entrant.name for side in sides if side.clocked and side.clocked.has_paid]
        return Ruling(
            reason=self._outcome if isinstance(self._outcome, str) else None,
            clock=timing.clock if timing.real_time_because else self._job.rules.clock,
            real_time_because=timing.real_time_because,
            voided=self._try.voided,
            fates={team: record.fate for team, record in self._referee.teams.items()},
            irreproducible_because=[
                f"{name} computed or spun for long, so this computer's speed counted"
                for name in slow
            ],
            doubts=[doubt for side in sides for doubt in side.doubts()],
        )

    def _result(self) -> MatchResult:
        game = self._server.result()
        teams = [
            BotResult(
                **structs.asdict(structs.replace(team, name=side.entrant.name)),
                team=team.name,
                exits=dict(side.processes.exits),
                log=side.log,
            )
            for team, side in zip(game.teams, self._sides.values(), strict=True)
        ]
        winner = game.winner and self._sides[game.winner].entrant.name
        return MatchResult(
            **structs.asdict(structs.replace(game, winner=winner, teams=list(teams))),
            seconds=round(self._server.reactor.seconds() - self._try.first_began_at, 2),
            advice=self._job.rules.unheeded_settings(),
        )

    async def _clear_away(self) -> None:
        sides = self._sides.values()
        for side in sides:
            side.processes.dismiss()
        await gatherResults([side.processes.ended for side in sides])
        if any(side.processes.was_killed for side in sides):
            # What it left behind has become ours.
            kill_descendants()
        for side in sides:
            side.dismiss()
            side.close()
        for side in sides:
            if why := side.processes.host_trouble:
                raise UserError(f"cannot run {side.entrant.name} here: {why}")

"""Runs one try at a game: brings the referee its facts, and carries its decisions out."""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IReactorTime
from twisted.internet.task import LoopingCall

from zappy.arena.match.job import Job, MatchResult
from zappy.arena.match.play.debugging.stops import Person, Stops
from zappy.arena.match.play.referee import ELEVATION, UNIT_LIMIT, Referee
from zappy.arena.match.play.scoresheet import Scoresheet, Try
from zappy.arena.match.play.server import MatchServer
from zappy.arena.match.play.side import Side, clear_away
from zappy.arena.match.play.troubles import GameTime
from zappy.game.actions import Action, DeclareWinner, SetPaused
from zappy.game.events import Event
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.timer import Timer
from zappy.programs.supervision.supervised import ProgramCrash
from zappy.server.clocks.settings import LOCKSTEP
from zappy.server.clocks.virtual import VirtualClock
from zappy.session.session import Observer

_BEAT_SECONDS = 0.1
#: A gap of more than so many seconds is a stall.
_SHORTEST_STALL = 1.1
#: In real time, the wait for a bot's first teammate is kept to this.
_PROBE_SECONDS_IN_REAL_TIME = 12


class Setback(NamedTuple):
    """Why a try does not count, so that the game must be played again."""

    why: str
    #: Whether a team cannot live on the game's clock. Otherwise the host has made the try void.
    needs_real_time: bool = False


class StallWatch:
    """Notices that this process has had no turn for a while, as when a laptop's lid was closed."""

    def __init__(self, reactor: IReactorTime) -> None:
        self._reactor = reactor
        self._last = self._clocks()

    def lap(self) -> tuple[float, float]:
        """Return the seconds since the last call: as time that ran, or else as a stall."""
        last, self._last = self._last, self._clocks()
        passed, dated, worked = (new - old for new, old in zip(self._last, last, strict=True))
        stall = max(passed, dated) - worked
        return (0, stall) if stall > _SHORTEST_STALL else (passed, 0)

    def _clocks(self) -> tuple[float, float, float]:
        # The reactor's clock stands still while a laptop sleeps, and the date does not.
        return self._reactor.seconds(), time.time(), time.process_time()


class Umpire(Observer):
    """Starts the teams, watches the game, and ends it when the referee says so."""

    steers = True

    def __init__(self, job: Job, service: MatchServer, this_try: Try, person: Person) -> None:
        self._job = job
        self._service = service
        self._try = this_try
        self._server = server = service.server
        self._virtual = server.clock if isinstance(server.clock, VirtualClock) else None
        rules = job.rules
        teammates = {team: bot.teammates for team, bot in service.entrants.items()}
        self._referee = Referee(teammates, rules)
        self._sides: dict[str, Side] = {}
        self.stops = Stops(job, server, self._sides, person, self._hold_changed)
        self.scoresheet = Scoresheet(
            rules, this_try, server, self._referee, self._sides, self.stops
        )
        self._output = service.output
        self._stalls = StallWatch(server.reactor)
        self._is_over = False
        self._ended: Deferred[Setback | None] = Deferred()
        # On the bots' clock, so that a review comes at the same point in each game from a seed.
        self._next_review = Timer(server.clock.timers)
        self._unit_at_beat = 0
        server.session.results.ask_for_match_facts(self.scoresheet.match_facts)
        server.subscribe(self)
        units = rules.max_units
        if job.ends_at_a_teammate and this_try.timing.real_time_because:
            units = min(units, _PROBE_SECONDS_IN_REAL_TIME * rules.freq)
        self.wake_at = self._last_tick = units * TICKS_PER_UNIT

    async def play(self) -> MatchResult | Setback:
        """Play to the end. Raises `UserError` if this computer cannot run a team."""
        self._service.startService()
        self._service.reactor.addSystemEventTrigger("before", "shutdown", self._cut_short)
        if self._try.timing.clock != LOCKSTEP:
            self._operate(SetPaused(True))
        if self._virtual is not None:
            self._virtual.report_obstacles_to(self._met_obstacle)
        for team in self._service.entrants:
            on_change, on_crash = partial(self._changed, team), partial(self._crashed, team)
            self._sides[team] = side = Side(self._job, self._service, team, on_change, on_crash)
            self.stops.breakpoints.follow(side)
            if self._job.record_output:
                self._output.follow(team, side.processes.output)
        self._review()
        beat = LoopingCall(self._beat)
        beat.start(_BEAT_SECONDS, now=False).addErrback(self._ended.errback)
        outcome = await self._ended or self.scoresheet.result(self._notes())
        beat.stop()
        await clear_away(self._sides.values())
        return outcome

    def _notes(self) -> list[str]:
        script = self._service.script
        return [*(script.failures if script else ()), *self.stops.advice()]

    def woken(self) -> None:
        if self._server.view.now >= self._last_tick:
            self._decide(UNIT_LIMIT)
            return
        self.wake_at = self._last_tick
        # Exiting or rejoining takes time, which must not decide the game's length.
        if self._referee.empty_teams() and not self._is_over:
            self._operate(SetPaused(True))

    def events(self, events: Sequence[Event]) -> None:
        if self._referee.observe(events, self._now):
            if self._referee.empty_teams():
                self.wake_at = self._server.view.now
            self._review_soon()

    def _hold_changed(self) -> None:
        if not self.stops.is_held:
            self._review_soon()
        elif self._service.recorder is not None:
            # The person may read the replay meanwhile, or give the game up.
            self._output.record()
            self._service.recorder.flush()

    def _review_soon(self) -> None:
        self._next_review.start(0, self._review)

    def _changed(self, team: str) -> None:
        side, record = self._sides[team], self._referee.teams[team]
        if self._is_over or record.forfeit:
            return
        if side.processes.ended.called and side.processes.fault is None:
            self._void(f"the supervisor of {side.entrant.name} was killed")
            record.rule_out("its processes' supervisor was killed")
        if side.processes.fault or side.processes.ended.called:
            # At once, since the bots' time may be standing still for this very team.
            self._review()
        else:
            self._review_soon()

    def _crashed(self, team: str, crash: ProgramCrash) -> None:
        self._referee.teams[team].crashed(crash, self._now())

    def _met_obstacle(self, team: str, why: str) -> None:
        self._end(Setback(f"{self._sides[team].entrant.name} {why}", needs_real_time=True))

    def _beat(self) -> None:
        game = self._server.view
        played, self._unit_at_beat = (game.units - self._unit_at_beat) / game.frequency, game.units
        # On the game's clock, a team that is no slower than real time keeps nobody waiting.
        excused = played if self._virtual else 0
        seconds, awaited = self._lap(), self._server.clock.thinking_teams()
        if not self.stops.has_been_held and self._referee.waited(awaited, seconds, excused):
            self._review()
        self._output.record()

    def _lap(self) -> float:
        """Return the wall time since the last call, and void a game that a stall has harmed."""
        ran, stalled = self._stalls.lap()
        if stalled and self._virtual is None and not self.stops.has_been_held:
            self._void(f"the computer stopped the game for {stalled:.0f} s")
        return ran

    def _now(self) -> GameTime:
        # The game's clock has stood still by itself.
        held = 0 if self._virtual else self.stops.seconds_held
        return GameTime(self._server.clock.timers.seconds() - held, self._server.view.units)

    def _review(self) -> None:
        game = self._server.view
        if game.winner is not None:
            self._decide(ELEVATION)
        elif self._job.ends_at_a_teammate and self._server.result().teams[0].joined > 1:
            self._decide(UNIT_LIMIT)
        if self._is_over or (self.stops.is_held and self._virtual is None):
            return
        for side in self._sides.values():
            side.note_newcomers()
        self._output.note_newcomers()
        facts = {team: side.facts() for team, side in self._sides.items()}
        decision = self._referee.review(facts, self._now())
        if decision.ending is not None:
            self._decide(decision.ending)
            return
        for team in decision.starts:
            self._sides[team].processes.start()
        for team in decision.out:
            self._sides[team].dismiss()
        if decision.is_start_pending or not decision.may_run:
            self._next_review.start(_BEAT_SECONDS, self._review)
        if decision.may_run and game.paused:
            self._operate(SetPaused(False))

    def _void(self, why: str) -> None:
        if self._try.may_be_void:
            self._end(Setback(why))

    def _decide(self, ending: str) -> None:
        """End the game, unless a last look shows that it cannot count."""
        self._lap()
        if self._virtual is not None:
            self._virtual.inspect()
        if self._is_over or self._referee.ending:
            return
        for team, side in self._sides.items():
            side.processes.report_crashes()
            self._referee.teams[team].note_drop(side.facts(), self._now())
        standings = {team.name: team.standing for team in self._server.result().teams}
        leader = self._referee.end(ending, standings)
        if leader is not None and self._server.view.winner is None:
            self._operate(DeclareWinner(leader))
        self._end(None)

    def _end(self, setback: Setback | None) -> None:
        if not self._is_over:
            self._is_over = True
            self._output.record(is_last=True)
            self._server.finish(repeatable=True)
            # Not in the middle of whatever the game was doing.
            self._server.reactor.callLater(0, self._ended.callback, setback)

    def _cut_short(self) -> None:
        """The game's process is being stopped, and the replay should still get its end."""
        if not self._is_over:
            self._is_over = True
            self._output.record(is_last=True)
            self._server.finish()

    def _operate(self, action: Action) -> None:
        self._server.clock.operate(action, scripted=True)

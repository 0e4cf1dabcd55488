"""Runs one try at a game between bots, and decides it if the rules do not."""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs
from twisted.internet.defer import Deferred, gatherResults
from twisted.internet.task import LoopingCall, deferLater

from zappy.arena.match.job import BotResult, Job, MatchResult
from zappy.arena.match.printing import Printing
from zappy.arena.match.side import Side
from zappy.arena.match.tuning import Tuning, advice_on_speed
from zappy.base.errors import UserError
from zappy.base.settings import narrowed
from zappy.game import events as ev
from zappy.game.actions import Action, DeclareWinner, SetPaused
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.endpoints import Endpoint
from zappy.net.listeners import Listener
from zappy.programs.activity import ProcessTree, can_look
from zappy.programs.descendants import kill_descendants
from zappy.replay.format import Note
from zappy.server.clocks.auto import AutoClock
from zappy.server.clocks.settings import ClockSettings
from zappy.server.gui import GUIFactory
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings
from zappy.session.session import Observer

_CHECK_SECONDS = 0.1
#: If this process gets no turn for so many seconds, the computer was stopped.
_STALL_SECONDS = 1
#: A bot could be the cause of what looks like the host's fault, so there is an end to new tries.
_MOST_TRIES = 8
_PLAIN_NAME = re.compile(r"(?!GRAPHIC$|team\d+$)[A-Za-z][A-Za-z0-9_-]{0,31}")
_NOTED = frozenset(
    {ev.Joined, ev.Adopted, ev.Abandoned, ev.Hatched, ev.Gone, ev.EggLaid, ev.GameOver}
)


class Void(NamedTuple):
    """The try does not count, and the game must be played again."""

    why: str


class _MatchSettings(ServerSettings, frozen=True, kw_only=True):
    @property
    def game_endpoints(self) -> list[Endpoint]:
        """Only the teams' own, so that no bot can be a GUI or another team."""
        return list(self.listen)


class Umpire(Observer):
    steers = True

    def __init__(
        self, job: Job, reactor: Any, tunings: Sequence[Tuning], voided: list[str], web_port: int
    ) -> None:
        """Each bot has a tuning, and `voided` tells of earlier tries. Raises `UserError`."""
        self._job = job
        self._reactor = reactor
        # Bots choke on odd team names, so those stay off the wire.
        self._sides = {
            team: Side(entrant, team, reactor, self._check_soon)
            for number, entrant in enumerate(job.entrants, 1)
            for team in [entrant.name if _PLAIN_NAME.fullmatch(entrant.name) else f"team{number}"]
        }
        self._tunings = dict(zip(self._sides, tunings, strict=True))
        self._team_of: dict[int, Side] = {}
        self._may_void = len(voided) < _MOST_TRIES - 1
        self.service = ZappyService(self._settings(web_port), reactor)
        self._server = server = self.service.server
        self._listeners = dict(zip(self._sides, self.service.game_listeners, strict=True))
        self._results = server.session.results
        self._results.facts["voided"] = voided
        server.mistakes.enabled = True
        self._printings: dict[Side, Printing] = {}
        server.subscribe(self)
        self.wake_at = self._last_tick = job.rules.max_units * TICKS_PER_UNIT
        self._beat = LoopingCall(self._on_beat)
        self._beat.clock = reactor
        self._outcome: str | Void | None = None
        self._decided: Deferred[None] = Deferred()
        self._check_is_due = False

    def _settings(self, web_port: int) -> ServerSettings:
        job, rules = self._job, self._job.rules
        options = [
            {"team": team} | ({"dialect": side.entrant.dialect} if side.entrant.dialect else {})
            for team, side in self._sides.items()
        ]
        return narrowed(
            rules,
            _MatchSettings,
            clock=rules.clock_name,
            think_ms=ClockSettings().think_ms if rules.think_ms is None else rules.think_ms,
            teams=tuple(self._sides),
            eggs_are_shared=True,
            listen=tuple(Endpoint(options=each) for each in options),
            seed=job.seed,
            gui_speed_from=job.gui_speed_from,
            record=Path(job.record) if job.record else None,
            web_port=Endpoint(web_port) if job.watch else None,
        )

    @property
    def names(self) -> dict[str, str]:
        """Each bot's name, by its team's name on the wire."""
        return {team: side.entrant.name for team, side in self._sides.items()}

    def listen_for_guis(self, address: str) -> Listener:
        try:
            return self.service.listen(
                Endpoint.parse(address, Path.cwd()), GUIFactory(self._server)
            )
        except ValueError as error:
            raise UserError(f"--gui-listen: {error}") from None

    async def wait_for_gui(self) -> None:
        """Return once a GUI has said that it is one. The clock starts later, with `play`."""
        self._server.started = True
        while not self._server.gui_feed.channels:
            await deferLater(self._reactor, _CHECK_SECONDS)

    async def play(self, began: float) -> MatchResult | Void:
        """`began` is the reactor's time at the start of the first try.

        Raises `UserError` if this computer could not run a team, or keep an event's replay.
        """
        self.service.startService()
        for side in self._sides.values():
            self._launch(side)
        if self._job.rules.clock_name == "realtime":
            self._operate(SetPaused(True))
        self._last_beat = self._clocks()
        self._beat.start(_CHECK_SECONDS).addErrback(self._decided.errback)
        await self._decided
        self._beat.stop()
        outcome = self._outcome
        result = outcome if isinstance(outcome, Void) else self._result(began)
        for side in self._sides.values():
            side.processes.dismiss()
        await gatherResults([side.processes.ended for side in self._sides.values()])
        if any(side.processes.was_killed for side in self._sides.values()):
            # What it left behind has become ours.
            kill_descendants()
        for side in self._sides.values():
            if why := side.processes.host_trouble:
                raise UserError(f"cannot run {side.entrant.name} here: {why}")
        if self._job.export and (recorder := self.service.recorder) and recorder.failure:
            raise UserError(f"cannot write {self._job.record}: {recorder.failure}")
        return result

    def _launch(self, side: Side) -> None:
        clock, tuning = self._server.clock, self._tunings[side.team]
        listener = self._listeners[side.team]
        port = listener.port.getHost().port  # type: ignore[attr-defined]
        side.launch(self._job, self._server.view, port, tuning.speed, listener.factory)
        if self._job.record_output:
            printing = Printing(side.team, self._server.view, self._server.mistakes.player_at_port)
            self._printings[side], side.processes.output.listener = printing, printing.feed
        self._results.team_facts[side.team]["speed"] = tuning.speed
        if side.entrant.is_kit and side.entrant.teammates == "own":
            clock.expect_only_calls(side.team)
        if isinstance(clock, AutoClock):
            clock.teams[side.team].is_kit = side.entrant.is_kit
            if can_look():
                tuning.follow(clock.teams[side.team], ProcessTree(side.processes.pid))

    def progress(self) -> str:
        """Return one line on how the game stands."""
        game, holders = self._server.view, self._server.clock.holding_teams()
        levels = ", ".join(
            f"{side.entrant.name} at level {game.teams[team].best_level}"
            if side.joined
            else f"{side.entrant.name} has not joined"
            for team, side in self._sides.items()
        )
        names = [side.entrant.name for team, side in self._sides.items() if team in holders]
        return f"Unit {game.units}: {levels}" + (
            f"; waiting for {', '.join(names)}" if names else ""
        )

    def events(self, events: Sequence[ev.Event]) -> None:
        game = self._server.view
        # What a bot printed before a command is read at that command's tick.
        for side in self._printings:
            side.processes.output.catch_up()
        if game.winner is not None:
            self._record_printed_lines()
        if not events:
            self.wake_at = self._last_tick if game.now < self._last_tick else math.inf
            if game.now >= self._last_tick:
                self._decide("unit_limit")
            # Exiting or rejoining takes wall time, which must not decide the game's length.
            elif self._outcome is None and any(map(self._is_empty, self._sides.values())):
                self._operate(SetPaused(True))
        if _NOTED.isdisjoint(map(type, events)):
            return
        for event in events:
            if isinstance(event, ev.Joined):
                self._team_of[event.player] = self._sides[event.team]
                self._sides[event.team].player_joined()
            elif isinstance(event, ev.Gone | ev.Abandoned) and event.player in self._team_of:
                died = isinstance(event, ev.Gone) and event.cause is not ev.Cause.DISCONNECTED
                self._team_of.pop(event.player).player_gone(died)
        if any(map(self._is_empty, self._sides.values())):
            self.wake_at = game.now
        self._check_soon()

    def _record_printed_lines(self) -> None:
        lines = [line for printing in self._printings.values() for line in printing.take()]
        if lines and self.service.recorder is not None:
            self.service.recorder.note(Note("", sorted(lines, key=lambda line: line.time)))

    def _is_empty(self, side: Side) -> bool:
        return side.forfeit is None and not self._server.view.teams[side.team].connected

    def _clocks(self) -> tuple[float, float, float]:
        # The reactor's clock stands still while a laptop sleeps, and the date does not.
        return self._reactor.seconds(), time.time(), time.process_time()

    def _host_stalled(self) -> bool:
        """Void the game if this process has had no turn for a while, and say whether so."""
        passed, dated, worked = (
            a - b for a, b in zip(self._clocks(), self._last_beat, strict=True)
        )
        if (stall := max(passed, dated) - worked) > _STALL_SECONDS + _CHECK_SECONDS:
            self._void(f"the computer stopped the game for {stall:.0f} s")
        return stall > _STALL_SECONDS + _CHECK_SECONDS

    def _on_beat(self) -> None:
        limit = self._job.rules.max_seconds
        passed = 0 if self._host_stalled() else self._reactor.seconds() - self._last_beat[0]
        self._last_beat = self._clocks()
        rejoining = {s.team for s in self._sides.values() if s.joined and self._is_empty(s)}
        for team in self._server.clock.thinking_teams() | rejoining:
            side = self._sides[team]
            side.seconds_waited_for += passed
            if side.seconds_waited_for > limit:
                side.rule_out(f"it kept the game waiting for more than {limit} s")
        self._record_printed_lines()
        self._review_speeds()
        self._check()

    def _review_speeds(self) -> None:
        if not (isinstance(self._server.clock, AutoClock) and can_look() and self._may_void):
            return
        rules, units, now = self._job.rules, self._server.view.units, self._reactor.seconds()
        seconds = (units / rules.freq, (rules.max_units - units) / rules.freq)
        for team, side in self._sides.items():
            if self._outcome is None and not side.entrant.is_kit:
                failed = bool(side.trouble or (side.forfeit and not side.joined))
                if why := self._tunings[team].review(now, *seconds, failed):
                    self._void(why)

    def _check_soon(self) -> None:
        if not self._check_is_due:
            self._check_is_due = True
            self._reactor.callLater(0, self._check)

    def _check(self) -> None:
        self._check_is_due = False
        game, sides = self._server.view, self._sides.values()
        if self._outcome is None and game.winner is not None:
            self._decide("elevation")
        if self._outcome is not None:
            return
        for side in sides:
            self._check_side(side)
        # Two teams may go out at one moment, so nothing is decided while one is in doubt.
        if self._outcome is not None or any(map(self._is_empty, sides)):
            return
        playing = [side for side in sides if side.forfeit is None]
        if not playing or len(playing) == 1 < len(sides):
            self._review_speeds()
            self._decide("forfeit" if playing else "all_out")
        elif game.paused:
            self._operate(SetPaused(False))

    def _check_side(self, side: Side) -> None:
        game, rules = self._server.view, self._job.rules
        if why := self._server.pool.first_drops.get(side.team):
            side.note_trouble("the server dropped one of its connections", game.units, f": {why}")
        if side.processes.ended.called and side.forfeit is None:
            self._void(f"the supervisor of {side.entrant.name} was killed")
            side.rule_out("its processes' supervisor was killed")
        if side.forfeit is None:
            slots, team = game.free_slots(side.team), game.teams[side.team]
            side.fill(slots, team.connected, rules.max_processes)
            side.empty_since = (
                None if team.connected else side.empty_since or self._reactor.seconds()
            )
            if not team.connected:
                last_try = self._listeners[side.team].factory.last_try
                side.check_empty(slots + len(team.eggs), rules.start_ms / 1000, last_try)
        if side.forfeit is not None:
            side.processes.dismiss()
            self._server.clock.stop_waiting_for(side.team)
        facts = {"forfeit": side.forfeit, "trouble": side.trouble, "last_output": side.last_output}
        self._results.team_facts[side.team] |= facts

    def _void(self, why: str) -> None:
        if self._outcome is None and self._may_void:
            self._end(Void(why))

    def _decide(self, reason: str) -> None:
        self._host_stalled()
        if self._outcome is not None:
            return
        self._outcome = self._results.facts["reason"] = reason
        if self._server.view.winner is None and (winner := self._best()) is not None:
            self._operate(DeclareWinner(winner))
        self._end(reason)

    def _end(self, outcome: str | Void) -> None:
        self._outcome = outcome
        self._record_printed_lines()
        self._server.finish(repeatable=True)
        # Not in the middle of whatever the game was doing.
        self._reactor.callLater(0, self._decided.callback, None)

    def _best(self) -> str | None:
        """A team that forfeited ranks below any that did not. Alone, only elevation wins."""
        ranked = sorted(
            ((self._sides[team.name].forfeit is None, team.standing), team.name)
            for team in self._server.result().teams
        )
        return ranked[-1][1] if len(ranked) > 1 and ranked[-1][0] != ranked[-2][0] else None

    def _operate(self, action: Action) -> None:
        self._server.clock.operate(action, catch_up=False, repeatable=True)

    def _result(self, began: float) -> MatchResult:
        game = self._server.result()
        teams = [
            BotResult(
                **structs.asdict(team) | {"name": side.entrant.name},
                team=side.team,
                exits=dict(side.processes.exits),
                log=side.log,
            )
            for team, side in zip(game.teams, self._sides.values(), strict=True)
        ]
        winner = None if game.winner is None else self._sides[game.winner].entrant.name
        return MatchResult(
            **structs.asdict(game) | {"winner": winner, "teams": teams},
            seconds=round(self._reactor.seconds() - began, 2),
            advice=advice_on_speed(self._tunings.values(), game.teams, can_look()),
            replay_stopped=self._why_replay_stopped(),
        )

    def _why_replay_stopped(self) -> str | None:
        recorder, most = self.service.recorder, self._job.rules.max_record
        if recorder and recorder.reached_limit:
            return f"it reached its limit of {most} MiB, which max-record raises"
        return recorder.failure if recorder else None

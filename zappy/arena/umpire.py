"""Runs one game between bots, and decides it if the rules do not."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from twisted.internet.defer import Deferred, gatherResults
from twisted.internet.task import LoopingCall
from twisted.python.failure import Failure
from zope.interface import implementer

from zappy.arena.job import BotResult, Job, MatchResult, MatchRules
from zappy.arena.side import Side
from zappy.game import events as ev
from zappy.game.actions import Action, DeclareWinner, SetPaused
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.endpoints import Endpoint
from zappy.server.interfaces import IGameObserver
from zappy.server.service import ZappyService
from zappy.server.settings import ServerSettings

_CHECK_SECONDS = 0.1
_PLAIN_NAME = re.compile(r"(?!GRAPHIC$|team\d+$)[A-Za-z][A-Za-z0-9_-]{0,31}")
_NOTED = frozenset(
    {ev.Joined, ev.Adopted, ev.Abandoned, ev.Hatched, ev.Gone, ev.EggLaid, ev.GameOver}
)
_SHARED = set(MatchRules.__struct_fields__) & set(ServerSettings.__struct_fields__)


class _MatchSettings(ServerSettings, frozen=True, kw_only=True):
    @property
    def game_endpoints(self) -> list[Endpoint]:
        """Only the teams' own, so that no bot can be a GUI or another team."""
        return list(self.listen)


@implementer(IGameObserver)
class Umpire:
    def __init__(self, job: Job, reactor: Any) -> None:
        """Raises `UserError`."""
        self._job = job
        self._reactor = reactor
        # Bots choke on odd team names, so those stay off the wire.
        self._sides = {
            team: Side(entrant, team, self._check_soon)
            for number, entrant in enumerate(job.entrants, 1)
            for team in [entrant.name if _PLAIN_NAME.fullmatch(entrant.name) else f"team{number}"]
        }
        self.service = ZappyService(self._settings(), reactor)
        self._server = server = self.service.server
        server.observers.append(self)
        server.session.at(job.rules.max_units * TICKS_PER_UNIT, partial(self._decide, "unit_limit"))
        self._beat = LoopingCall(self._on_beat)
        self._beat.clock = reactor
        self._reason: str | None = None
        self._decided: Deferred[None] = Deferred()
        self._check_is_due = False

    def _settings(self) -> ServerSettings:
        job = self._job
        options = [
            {"team": team} | ({"dialect": side.entrant.dialect} if side.entrant.dialect else {})
            for team, side in self._sides.items()
        ]
        return _MatchSettings(
            **{name: getattr(job.rules, name) for name in _SHARED},
            teams=tuple(self._sides),
            listen=tuple(Endpoint(options=each) for each in options),
            seed=job.seed,
            record=Path(job.record) if job.record else None,
            web_port=Endpoint() if job.watch else None,
        )

    async def play(self) -> MatchResult:
        began = self._last_beat = self._reactor.seconds()
        self.service.startService()
        for side, listener in zip(self._sides.values(), self.service.game_listeners, strict=True):
            side.launch(self._reactor, self._job, listener.port.getHost().port)  # type: ignore[attr-defined]
        if self._job.rules.clock != "lockstep":
            self._operate(SetPaused(True))
        self._beat.start(_CHECK_SECONDS).addErrback(self._fail)
        await self._decided
        self._beat.stop()
        result = self._result(self._reactor.seconds() - began)
        for side in self._sides.values():
            side.dismiss()
        await gatherResults([side.ended for side in self._sides.values()])
        return result

    def observe(self, events: Sequence[ev.Event]) -> None:
        if _NOTED.isdisjoint(map(type, events)):
            return
        for event in events:
            if isinstance(event, ev.Joined):
                self._sides[event.team].player_joined()
        if any(map(self._is_empty, self._sides.values())):
            self._server.session.at(self._server.game.now, self._hold_for_empty_teams)
        self._check_soon()

    def _is_empty(self, side: Side) -> bool:
        return side.forfeit is None and not self._server.game.teams[side.team].connected

    def _hold_for_empty_teams(self) -> None:
        """Exiting or rejoining takes wall time, which must not decide the game's length."""
        if self._reason is None and any(map(self._is_empty, self._sides.values())):
            self._operate(SetPaused(True))

    def _on_beat(self) -> None:
        now, limit = self._reactor.seconds(), self._job.rules.max_seconds
        rejoining = {s.team for s in self._sides.values() if s.joined and self._is_empty(s)}
        for team in self._server.clock.thinking_teams() | rejoining:
            side = self._sides[team]
            side.seconds_waited_for += now - self._last_beat
            if side.seconds_waited_for > limit and side.forfeit is None:
                side.forfeit = f"it kept the game waiting for more than {limit} s"
        self._last_beat = now
        self._check()

    def _check_soon(self) -> None:
        if not self._check_is_due:
            self._check_is_due = True
            self._reactor.callLater(0, self._check)

    def _check(self) -> None:
        self._check_is_due = False
        game, sides = self._server.game, self._sides.values()
        if self._reason is not None:
            return
        if game.world.winner is not None:
            self._decide("elevation")
            return
        for side in sides:
            self._check_side(side)
        # Two teams may go out at one moment, so nothing is decided while one is in doubt.
        if any(map(self._is_empty, sides)):
            return
        playing = [side for side in sides if side.forfeit is None]
        if not playing or len(playing) == 1 < len(sides):
            self._decide("forfeit" if playing else "all_out")
        elif game.world.paused:
            self._operate(SetPaused(False))

    def _check_side(self, side: Side) -> None:
        game, rules, now = self._server.game, self._job.rules, self._reactor.seconds()
        if side.ended.called and side.forfeit is None:
            side.forfeit = "its processes' supervisor was killed"
        if side.forfeit is not None:
            side.dismiss()
            self._server.clock.stop_waiting_for(side.team)
            return
        slots, team = game.free_slots(side.team), game.teams[side.team]
        side.fill(slots, team.connected, rules.max_processes)
        if team.connected:
            side.empty_since = None
        else:
            side.empty_since = side.empty_since or now
            side.forfeit = side.why_out(
                slots + len(team.eggs), now - side.empty_since, rules.start_ms / 1000
            )

    def _decide(self, reason: str) -> None:
        if self._reason is not None:
            return
        self._reason = reason
        if self._server.game.world.winner is None and (winner := self._best()) is not None:
            self._operate(DeclareWinner(winner))
        self._server.session.call_punctually(self._server.finish)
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
        self._server.session.call_punctually(partial(self._server.clock.operate, action))

    def _fail(self, failure: Failure) -> None:
        self._decided.errback(failure)

    def _result(self, seconds: float) -> MatchResult:
        game = self._server.result()
        teams = [
            BotResult(
                **structs.asdict(team) | {"name": side.entrant.name},
                team=side.team,
                forfeit=side.forfeit,
                exits=dict(side.exits),
                log=side.log,
            )
            for team, side in zip(game.teams, self._sides.values(), strict=True)
        ]
        winner = None if game.winner is None else self._sides[game.winner].entrant.name
        own = {
            "winner": winner,
            "reason": self._reason,
            "teams": teams,
            "seconds": round(seconds, 2),
        }
        return MatchResult(**structs.asdict(game) | own)

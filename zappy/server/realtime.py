"""The clock that ties game time to wall time.

A LoopingCall is the world's heartbeat: it brings on meals and refills. One DelayedCall wakes
the game for the next command's deadline, and exists only while a command is pending. Neither
counts its calls. Both advance the game to the time that the reactor shows.
"""

import math
from collections.abc import Callable

from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.internet.task import LoopingCall
from twisted.logger import Logger
from twisted.python.failure import Failure
from zope.interface import implementer

from zappy.game.actions import Action
from zappy.game.commands import Command
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.interfaces import Client, IClock, Timing
from zappy.server.session import Session

MAX_HEARTBEATS_A_SECOND = 32
#: A stall longer than this is not made up for, or players would starve without a chance to eat.
MAX_CATCH_UP_SECONDS = 0.25

_STALL_WARNING_SECONDS = 10
# Absorbs floating-point error in the seconds since the epoch, so that a timer finds its tick.
_TIMER_SLACK_SECONDS = 1e-6

_log = Logger("zappy.server")


@implementer(IClock)
class RealTimeClock:
    def __init__(
        self, session: Session, reactor: IReactorTime, on_crash: Callable[[Failure], None]
    ) -> None:
        self._session = session
        self._game = session.game
        self._reactor = reactor
        self._on_crash = on_crash
        self._started = False
        #: Runs exactly while time flows.
        self._heartbeat: LoopingCall | None = None
        self._timer: IDelayedCall | None = None
        self._timer_tick = 0
        #: Commands that came while the timer was due, and take effect as it fires.
        self._overdue: list[tuple[int, list[Command]]] = []
        # Game time is _origin_tick at _origin_seconds, and then passes at _ticks_a_second.
        self._origin_seconds = 0.0
        self._origin_tick = 0
        self._ticks_a_second = 0
        self._longest_step = 0
        self._quiet_until = -math.inf

    def start(self) -> None:
        self._started = True
        self._follow_game()

    def stop(self) -> None:
        self._started = False
        self._follow_game()

    def join(self, client: Client, team: str) -> None:
        self._catch_up(math.ceil)
        self._session.join(client, team)
        self._settle()

    def submit(self, client: Client, commands: list[Command]) -> None:
        game, number = self._game, client.player
        assert number is not None
        if self._timer is None:
            self._catch_up(math.ceil)
            game.submit_all(number, commands)
            self._settle()
            return
        # The timer will publish these, and under load it serves many clients in one go.
        tick = (
            self._origin_tick
            + (self._reactor.seconds() - self._origin_seconds) * self._ticks_a_second
        )
        player = game.players.get(number)
        if player and player.deadline and player.deadline[0] > tick and not self._overdue:
            # They only join a queue, so the game need not be brought up to date for them.
            game.submit_all(number, commands)
            return
        if tick > self._timer_tick:
            self._overdue.append((number, commands))
            return
        self._catch_up(math.ceil)
        game.submit_all(number, commands)
        self._settle()

    def leave(self, client: Client, why: str) -> None:
        if client.player is not None:
            self._catch_up(math.ceil)
            self._game.leave(client.player, why)
            self._settle()

    def step(self, units: int) -> None:
        self._session.step(units)
        self._follow_game()
        self._settle()

    def operate(self, action: Action) -> None:
        self._catch_up(math.ceil)
        try:
            self._game.operate(action)
        finally:
            self._follow_game()
            self._settle()

    def thinking_teams(self) -> set[str]:
        return set()

    def stop_waiting_for(self, team: str) -> None:
        """Real time waits for nobody."""

    def timing(self) -> Timing:
        return Timing(doubts=["the game ran in real time"])

    def catch_up(self) -> None:
        self._catch_up(math.ceil)
        self._settle()

    def _follow_game(self) -> None:
        """Start, stop or retune the timers, as the game's state and frequency require."""
        world = self._game.world
        flowing = self._started and not world.paused and world.winner is None
        ticks_a_second = world.frequency * TICKS_PER_UNIT if flowing else 0
        if ticks_a_second == self._ticks_a_second:
            return
        self._ticks_a_second = ticks_a_second
        self._origin_seconds, self._origin_tick = self._reactor.seconds(), self._game.now
        self._cancel_timer()
        if self._heartbeat is not None and self._heartbeat.running:
            self._heartbeat.stop()
        self._heartbeat = None
        if flowing:
            interval = 1 / min(world.frequency, MAX_HEARTBEATS_A_SECOND)
            self._longest_step = int((interval + MAX_CATCH_UP_SECONDS) * ticks_a_second)
            # A new one each time: a restarted LoopingCall keeps its old rhythm.
            self._heartbeat = LoopingCall(self._wake)
            self._heartbeat.clock = self._reactor
            self._heartbeat.start(interval, now=False).addErrback(self._crash)
            self._set_timer()

    def _wake(self) -> None:
        self._catch_up(math.floor)
        self._settle()

    def _wake_for_command(self) -> None:
        self._timer = None
        try:
            self._wake()
        except Exception:
            self._crash(Failure())

    def _catch_up(self, rounded: Callable[[float], int]) -> None:
        if self._heartbeat is None or self._session.punctual:
            return
        game = self._game
        seconds = self._reactor.seconds()
        tick = self._origin_tick + rounded((seconds - self._origin_seconds) * self._ticks_a_second)
        if self._overdue:
            tick += 1
        if (report := self._session.on_lateness) is not None:
            due = game.next_command_deadline()
            if due is not None and due <= tick:
                report((tick - due) / self._ticks_a_second)
        if (lost := tick - game.now - self._longest_step) > 0:
            tick -= lost
            self._origin_tick -= lost
            self._warn_of_stall(seconds, lost / self._ticks_a_second)
        try:
            self._session.advance(tick)
            if self._overdue:
                overdue, self._overdue = self._overdue, []
                for number, commands in overdue:
                    game.submit_all(number, commands)
        except Exception:
            # Whoever's input woke the game, it is the game that is broken.
            self._crash(Failure())

    def _settle(self) -> None:
        self._session.publish()
        if self._game.world.winner is not None:
            self._follow_game()
        elif self._heartbeat is not None:
            self._set_timer()

    def _set_timer(self) -> None:
        tick = self._game.next_command_deadline()
        if self._timer is not None and tick == self._timer_tick:
            return
        self._cancel_timer()
        if tick is not None:
            due = self._origin_seconds + (tick - self._origin_tick) / self._ticks_a_second
            delay = max(0.0, due - self._reactor.seconds()) + _TIMER_SLACK_SECONDS
            self._timer = self._reactor.callLater(delay, self._wake_for_command)
            self._timer_tick = tick

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _warn_of_stall(self, now: float, seconds_lost: float) -> None:
        if now >= self._quiet_until:
            self._quiet_until = now + _STALL_WARNING_SECONDS
            _log.warn(
                "The server fell behind; the game slowed by {seconds:.2f} s for all players",
                seconds=seconds_lost,
            )

    def _crash(self, failure: Failure) -> None:
        self.stop()
        self._on_crash(failure)

"""The clock that ties game time to wall time.

A LoopingCall is the world's heartbeat: it brings on meals and refills. One DelayedCall wakes
the game for the next command's deadline, and exists only while a command is pending. Neither
counts its calls. Both advance the game to the time that the reactor shows.

A crowd can make one tick take seconds. The game then runs a slice of it in each reactor turn, and
the players' inputs wait until it is done.
"""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.internet.task import LoopingCall
from twisted.logger import Logger
from twisted.python.failure import Failure

from zappy.game.actions import Action
from zappy.game.commands import Command
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.clocks.base import GameClock, OnCrash
from zappy.session.session import Client, Kick, Session

MAX_HEARTBEATS_A_SECOND = 32
#: A stall longer than this is not made up for, or players would starve without a chance to eat.
MAX_CATCH_UP_SECONDS = 0.25

#: How often a server that is behind plays on before it writes its replies.
_MOST_FURTHER_PASSES = 2
_STALL_WARNING_SECONDS = 10
# Absorbs floating-point error in the seconds since the epoch, so that a timer finds its tick.
_TIMER_SLACK_SECONDS = 1e-6

_log = Logger("zappy.server")


class RealTimeClock(GameClock):
    """Lets game time pass as the wall clock does, at the game's frequency. It waits for nobody."""

    def __init__(self, session: Session, reactor: IReactorTime, on_crash: OnCrash) -> None:
        super().__init__(session, reactor, on_crash)
        self._started = False
        #: Runs exactly while time flows.
        self._heartbeat: LoopingCall | None = None
        self._timer: IDelayedCall | None = None
        self._timer_tick = math.inf
        #: Commands that came while the timer was due, and take effect as it fires.
        self._overdue: list[tuple[int, list[Command]]] = []
        #: Joins and leaves that came in the middle of a crowd's tick.
        self._postponed: deque[Callable[[], object]] = deque()
        # Game time is _origin_tick at _origin_seconds, and then passes at _ticks_a_second.
        self._origin_seconds = 0.0
        self._origin_tick = self._ticks_a_second = self._longest_step = 0
        self._quiet_until = -math.inf

    def start(self) -> None:
        self._started = True
        self._follow_game()

    def stop(self) -> None:
        self._started = False
        self._follow_game()

    def join(self, client: Client, team: str) -> None:
        self._give(partial(self._session.join, client, team))

    def submit(self, client: Client, commands: list[Command]) -> None:
        session, number = self._session, client.player
        assert number is not None
        if session.mid_tick:
            self._overdue.append((number, commands))
            return
        # A timer will publish these, and under load it serves many clients in one go.
        if self._timer is not None:
            tick = self._tick_now()
            if self._game.is_busy_at(number, tick) and not self._overdue:
                # They only join a queue, so the game need not be brought up to date for them.
                session.submit(number, commands)
                return
            if tick > self._timer_tick:
                self._overdue.append((number, commands))
                return
        self._catch_up(math.ceil, one_slice=True)
        if session.mid_tick:
            self._overdue.append((number, commands))
        else:
            session.submit(number, commands)
        self._settle()

    def leave(self, client: Client, why: str) -> None:
        if client.player is not None or self._postponed:
            self._give(partial(self._remove, client, why))

    def _remove(self, client: Client, why: str) -> None:
        if client.player is not None:
            self._session.leave(client.player, why)

    def _give(self, deliver_input: Callable[[], object]) -> None:
        if not self._session.mid_tick:
            self._catch_up(math.ceil, one_slice=True)
        self._postponed.append(deliver_input)
        self._settle()

    def step(self, units: int) -> None:
        self._session.step(units)
        self._follow_game()
        self._settle()

    def operate(self, action: Action | Kick, scripted: bool = False) -> None:
        if not scripted:
            self._catch_up(math.ceil)
        try:
            self._session.operate(action)
        finally:
            self._follow_game()
            self._settle()

    def catch_up(self) -> None:
        self._catch_up(math.ceil)
        self._settle()

    def _follow_game(self) -> None:
        """Start, stop or retune the timers, as the game's state and frequency require."""
        world = self._game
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
        self._catch_up(math.floor, one_slice=True)
        # A write costs as much as several commands, so what fell due meanwhile goes into it too.
        for _ in range(_MOST_FURTHER_PASSES):
            if self._session.mid_tick or self._postponed or not self._is_behind():
                break
            self._catch_up(math.floor, one_slice=True)
        self._settle()

    def _is_behind(self) -> bool:
        tick = self._game.next_command_deadline()
        return tick is not None and tick <= self._tick_now()

    def _tick_now(self) -> float:
        seconds = self._reactor.seconds() - self._origin_seconds
        return self._origin_tick + seconds * self._ticks_a_second

    def _wake_for_command(self) -> None:
        self._timer = None
        try:
            self._wake()
        except Exception:
            self._crash(Failure())

    def _catch_up(self, rounded: Callable[[float], int], one_slice: bool = False) -> None:
        if self._heartbeat is None:
            return
        game = self._game
        seconds = self._reactor.seconds()
        tick = self._origin_tick + rounded((seconds - self._origin_seconds) * self._ticks_a_second)
        if self._overdue:
            tick += 1
        if tick >= self._timer_tick:
            self.lateness.append((tick - self._timer_tick) / self._ticks_a_second)
        if (lost := tick - game.now - self._longest_step) > 0:
            tick -= lost
            self._origin_tick -= lost
            self._warn_of_stall(seconds, lost / self._ticks_a_second)
        if one_slice and self._session.mid_tick:
            # Go no further before the waiting inputs have had their turn.
            tick = game.now
        try:
            self._session.advance(tick, one_slice=one_slice)
            if self._overdue and not self._session.mid_tick:
                overdue, self._overdue = self._overdue, []
                for number, commands in overdue:
                    self._session.submit(number, commands)
        except Exception:
            # Whoever's input woke the game, it is the game that is broken.
            self._crash(Failure())

    def _settle(self) -> None:
        while self._postponed and not self._session.mid_tick:
            self._postponed.popleft()()
        self._session.publish()
        if self._game.winner is not None:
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
        self._timer, self._timer_tick = None, math.inf

    def _warn_of_stall(self, now: float, seconds_lost: float) -> None:
        if now >= self._quiet_until:
            self._quiet_until = now + _STALL_WARNING_SECONDS
            text = "The server fell behind; the game slowed by {seconds:.2f} s for all players"
            _log.warn(text, seconds=seconds_lost)

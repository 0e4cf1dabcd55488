"""Game time stands still while anybody thinks, and jumps when everybody waits.

A standstill runs in rounds. A round is open while a thinker or an expected newcomer holds it.
Then its inputs take effect, in an order that ignores their arrival, and are answered. When a
round closes empty, time jumps to the next command's deadline; if no command is pending, it
flows in real time until the next input.
"""

import math
from collections.abc import Sequence

from twisted.internet.interfaces import IReactorTime
from twisted.python.failure import Failure

from zappy.game import events as ev
from zappy.game.actions import Action, SetPaused
from zappy.game.commands import Command
from zappy.game.units import TICKS_PER_UNIT
from zappy.net.timer import Timer
from zappy.server.clocks.arrivals import Arrivals
from zappy.server.clocks.base import GameClock, OnCrash
from zappy.server.clocks.order import Order
from zappy.server.clocks.realtime import RealTimeClock
from zappy.server.clocks.settings import ClockSettings
from zappy.server.clocks.thinkers import Thinkers
from zappy.session.session import Client, Kick, Observer, Session

# More than this from one player is a flood, which goes to the game's own queue at once.
_MAX_COLLECTED = 100
#: A paced game that has fallen behind makes up for at most so many seconds.
_MOST_CATCHING_UP = 2


class LockstepClock(GameClock, Observer):
    """Plays a game in rounds, and waits for every answer. It must be subscribed to its session."""

    steers = True

    def __init__(
        self, session: Session, settings: ClockSettings, reactor: IReactorTime, on_crash: OnCrash
    ) -> None:
        super().__init__(session, reactor, on_crash)
        self._irreproducible = session.results.irreproducible
        self._thinkers = Thinkers(settings.think_ms / 1000, session.results)
        self._waits_for_ever = not settings.think_ms
        self._arrivals = Arrivals(session, settings)
        self._order = Order(session.settings.seed, session.settings.teams)
        self._real_time = RealTimeClock(session, reactor, on_crash)
        self._running = self._flowing = self._busy = False
        self._commands: dict[int, list[Command]] = {}
        self._leaving: dict[int, str] = {}
        self._timer = Timer(reactor)
        self.lateness = self._real_time.lateness
        #: Whether jumps wait for the wall clock, so that people can follow the game.
        self.is_paced = False
        self._jump_was_due = -math.inf

    def start(self) -> None:
        self._running = True
        self._arrivals.start(self._reactor.seconds())
        self._session.advance(self._game.now)
        self._set_timer(0)

    def stop(self) -> None:
        self._running = self._flowing = False
        self._real_time.stop()
        self._timer.cancel()

    def thinking_teams(self) -> set[str]:
        if self._game.paused:
            return set()
        return self._thinkers.teams() | (set() if self._flowing else self._arrivals.awaited())

    def expect_only_calls(self, team: str) -> None:
        self._arrivals.heed_only_calls(team)

    def stop_waiting_for(self, team: str) -> None:
        self._arrivals.release(team)
        self._set_timer(0)

    # Inputs

    def join(self, client: Client, team: str) -> None:
        if team not in self._game.teams or self._game.winner is not None:
            self._session.join(client, team)
            return
        if self._flowing and not self._game.paused and self._game.free_slots(team):
            self._irreproducible("late join", f"a player joined {team} while time was flowing")
        self._stand_still()
        self._arrivals.ask(client, team)
        self._proceed()

    def submit(self, client: Client, commands: list[Command]) -> None:
        self._stand_still()
        if client.player is not None and (player := self._game.players.get(client.player)):
            if player.held or player.id in self._commands:
                why = f"#{player.id} of {player.team} wrote while it had commands pending"
                self._irreproducible("eager write", why)
            collected = self._commands.setdefault(player.id, [])
            collected += commands
            self._arrivals.notice_batch(player.id, player.team, commands)
            self._thinkers.answered(player.id, self._reactor.seconds())
            if len(collected) > _MAX_COLLECTED:
                self._apply(player.id)
                self._session.publish()
        self._proceed()

    def rest(self, client: Client) -> None:
        if client.player is not None:
            self._thinkers.answered(client.player, self._reactor.seconds())
            self._proceed()

    def leave(self, client: Client, why: str) -> None:
        if client.player is None:
            self._arrivals.forget(client)
        elif (player := self._game.players.get(client.player)) is not None:
            self._stand_still()
            if self._running and (player.held or player.id in self._commands):
                fault = f"#{player.id} of {player.team} left in mid-command"
                self._irreproducible("early exit", fault)
            self._leaving[player.id] = why
            self._thinkers.answered(player.id, self._reactor.seconds())
        self._proceed()

    def operate(self, action: Action | Kick, scripted: bool = False) -> None:
        self._real_time.operate(action, scripted)
        if isinstance(action, SetPaused):
            self.wake_at = math.inf
            self._thinkers.set_paused(action.paused, self._reactor.seconds())
        if not scripted:
            self._note_operator(action)
        self._set_timer(0)

    def step(self, units: int) -> None:
        """The bots get their turns, so the step ends some time after this returns."""
        self.operate(SetPaused(False))
        self.wake_at = self._game.now + units * TICKS_PER_UNIT

    # What the game says

    def woken(self) -> None:
        """A step has run its length."""
        if self._game.winner is None:
            self.operate(SetPaused(True), scripted=True)

    def events(self, events: Sequence[ev.Event]) -> None:
        self._note_who_must_answer()
        now = self._reactor.seconds()
        self._arrivals.notice_cues(events, now)
        for event in events:
            if type(event) is ev.Gone or type(event) is ev.Abandoned:
                self._gone(event.player, now)

    def _note_who_must_answer(self) -> None:
        players, now = self._game.players, self._reactor.seconds()
        for number in self._session.told:
            if (player := players.get(number)) is None or not self._game.has_client(number):
                continue
            if player.frozen:
                self._thinkers.answered(number, now)
            elif not (player.held or number in self._commands or number in self._leaving):
                self._thinkers.ask(player, now)

    def _gone(self, number: int, now: float) -> None:
        self._thinkers.answered(number, now)
        self._thinkers.forgive(number)
        self._arrivals.gone(number)
        self._commands.pop(number, None)
        self._leaving.pop(number, None)

    # Rounds

    def _stand_still(self) -> None:
        if self._flowing:
            self._real_time.catch_up()
            self._real_time.stop()
            self._flowing = False
            self._thinkers.new_standstill(self._reactor.seconds())

    def _proceed(self) -> None:
        # Answering a join releases the client's next lines, which come back in here.
        if self._busy or not self._running:
            return
        self._busy = True
        try:
            self._run_rounds()
        except Exception:
            self._crash(Failure())
        finally:
            self._busy = False

    def _run_rounds(self) -> None:
        game = self._game
        while True:
            if self._arrivals.asking:
                self._admit_unrivalled()
            if not game.paused and game.winner is None and self._is_held():
                return
            if not self._close_round():
                break
        if not self._running or game.paused or game.winner is not None:
            return
        if (deadline := game.next_command_deadline()) is not None:
            if not self._waits_for_the_wall_clock():
                self._jump(deadline)
        else:
            self._flowing = True
            self._real_time.start()

    def _waits_for_the_wall_clock(self) -> bool:
        if not self.is_paced:
            return False
        now = self._reactor.seconds()
        if self._jump_was_due == -math.inf:
            self._jump_was_due = now
        due = max(self._jump_was_due, now - _MOST_CATCHING_UP) + self._jump_seconds()
        if due > now:
            self._set_timer(due)
        else:
            self._jump_was_due = due
        return due > now

    def _jump(self, deadline: int) -> None:
        self._stand_still()
        self._thinkers.new_standstill(self._reactor.seconds())
        self._session.advance(int(min(deadline, self._session.next_wake())))
        self._session.publish()
        # One jump a reactor turn, so that other connections are served in between.
        if not self._is_held():
            self._set_timer(0)

    def _admit_unrivalled(self) -> None:
        """Joins come first in a round anyway, and one thread may be joining for many players."""
        arrivals = self._arrivals
        while team := next((t for t in arrivals.asking if not arrivals.has_rival(t)), None):
            self._session.join(arrivals.take(team), team)
            self._session.publish()
            self._timer.cancel()

    def _is_held(self) -> bool:
        """Return whether somebody holds the round open, and if so set a timer for a next look."""
        if self._thinkers.anyone and (self._waits_for_ever or self._timer.seconds_left > 0):
            # Spares a look at every thinker at each input. The timer is never set too late for
            # a fresh budget, and a round's end sets it anew.
            return True
        now = self._reactor.seconds()
        holds = (self._thinkers.hold_until(now, self._jump_seconds), self._arrivals.hold_until(now))
        until = min((time for time in holds if time > now), default=None)
        if until is not None:
            self._set_timer(until)
        return until is not None

    def _jump_seconds(self) -> float:
        game = self._game
        ticks = (game.next_command_deadline() or game.now) - game.now
        return ticks / TICKS_PER_UNIT / game.frequency

    def _close_round(self) -> bool:
        """Let the round's inputs take effect, and return whether there were any."""
        self._timer.cancel()
        players = self._game.players
        # What a frozen player does counts from its thaw, so the moment of doing it is no matter.
        ready = [n for n in self._commands | self._leaving if not players[n].frozen]
        teams = self._order.of_teams(self._arrivals.asking)
        if not (ready or teams):
            return False
        for team in teams:
            self._session.join(self._arrivals.take(team), team)
        for number in self._order.of_players([n for n in ready if n in players], players):
            self._apply(number)
        self._session.publish()
        return True

    def _apply(self, number: int) -> None:
        self._session.submit(number, self._commands.pop(number, ()))
        if number in self._leaving:
            self._session.leave(number, self._leaving.pop(number))
        elif (player := self._game.players.get(number)) and player.waiting:
            self._thinkers.forgive(number)

    def _set_timer(self, seconds: float) -> None:
        self._timer.cancel()
        if self._running and seconds < math.inf:
            self._timer.start(max(0, seconds - self._reactor.seconds()), self._proceed)

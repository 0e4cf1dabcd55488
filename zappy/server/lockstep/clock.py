"""Game time stands still while anybody thinks, and jumps when everybody waits.

A standstill runs in rounds. A round is open while a thinker or an expected newcomer holds it.
Then its inputs take effect, in an order that ignores their arrival, and are answered. When a
round closes empty, time jumps to the next command's deadline; if no command is pending, it
flows in real time until the next input.
"""

import math
from collections.abc import Callable, Iterable, Sequence

from twisted.internet.interfaces import IDelayedCall, IReactorTime
from twisted.python.failure import Failure
from zope.interface import implementer

from zappy.game import events as ev
from zappy.game.actions import Action, SetPaused
from zappy.game.commands import Command
from zappy.game.units import TICKS_PER_UNIT
from zappy.server.interfaces import Client, IClock, IGameObserver, Timing
from zappy.server.lockstep.arrivals import Arrivals
from zappy.server.lockstep.order import Order
from zappy.server.lockstep.thinkers import Thinkers
from zappy.server.realtime import RealTimeClock
from zappy.server.session import Session
from zappy.server.settings import ServerSettings

# More than this from one player is a flood, which goes to the game's own queue at once.
_MAX_COLLECTED = 100
_LONGEST_CALL_MS = 10_000


@implementer(IClock, IGameObserver)
class LockstepClock:
    def __init__(
        self,
        session: Session,
        settings: ServerSettings,
        reactor: IReactorTime,
        on_crash: Callable[[Failure], None],
    ) -> None:
        self._session = session
        self._game = game = session.game
        self._reactor = reactor
        self._on_crash = on_crash
        self._start_seconds = settings.start_ms / 1000
        self._timing = Timing()
        self._doubted: set[str] = set()
        self._thinkers = Thinkers(settings.think_ms / 1000, self._timing, self._doubt)
        # A call is a promise, so it gets as long as a thought.
        call_seconds = max(settings.think_ms or _LONGEST_CALL_MS, settings.join_ms) / 1000
        self._arrivals = Arrivals(game, settings.join_ms / 1000, call_seconds, self._doubt)
        self._order = Order(game.settings.seed, game.settings.teams)
        self._real_time = RealTimeClock(session, reactor, on_crash)
        self._running = self._flowing = self._busy = False
        self._commands: dict[int, list[Command]] = {}
        self._leaving: dict[int, str] = {}
        self._timer: IDelayedCall | None = None
        self._step_ends: int | None = None
        session.observers.append(self)
        session.on_sent = self._sent

    def start(self) -> None:
        self._running = True
        self._arrivals.start(self._reactor.seconds() + self._start_seconds)
        self._session.advance(self._game.now)
        self._wake_at(0)

    def stop(self) -> None:
        self._running = self._flowing = False
        self._real_time.stop()
        self._cancel_timer()

    def thinking_teams(self) -> set[str]:
        if self._game.world.paused:
            return set()
        return self._thinkers.teams() | (set() if self._flowing else self._arrivals.awaited())

    def stop_waiting_for(self, team: str) -> None:
        self._arrivals.release(team)
        self._wake_at(0)

    def timing(self) -> Timing:
        return self._timing

    # Inputs

    def join(self, client: Client, team: str) -> None:
        if team not in self._game.teams or self._game.world.winner is not None:
            self._session.join(client, team)
            return
        if self._flowing and not self._game.world.paused and self._game.free_slots(team):
            self._doubt("late join", f"a player joined {team} while time was flowing")
        self._stand_still()
        self._arrivals.ask(client, team)
        self._proceed()

    def submit(self, client: Client, commands: list[Command]) -> None:
        self._stand_still()
        if (player := self._game.players.get(_number(client))) is not None:
            if player.held or player.id in self._commands:
                why = f"#{player.id} of {player.team} wrote while it had commands pending"
                self._doubt("eager write", why)
            collected = self._commands.setdefault(player.id, [])
            collected += commands
            self._arrivals.notice_batch(player.id, player.team, commands)
            self._thinkers.answered(player.id, self._reactor.seconds())
            if len(collected) > _MAX_COLLECTED:
                self._apply(player.id)
                self._session.publish()
        self._proceed()

    def leave(self, client: Client, why: str) -> None:
        if client.player is None:
            self._arrivals.forget(client)
        elif (player := self._game.players.get(client.player)) is not None:
            self._stand_still()
            if self._running and (player.held or player.id in self._commands):
                self._doubt("early exit", f"#{player.id} of {player.team} left in mid-command")
            self._leaving[player.id] = why
            self._thinkers.answered(player.id, self._reactor.seconds())
        self._proceed()

    def operate(self, action: Action) -> None:
        self._real_time.operate(action)
        if isinstance(action, SetPaused):
            self._step_ends = None
            self._thinkers.set_paused(action.paused, self._reactor.seconds())
        if not self._session.punctual:
            self._doubt("operator", "an operator or a GUI changed the game")
        self._wake_at(0)

    def step(self, units: int) -> None:
        """The bots get their turns, so the step ends some time after this returns."""
        self.operate(SetPaused(False))
        self._step_ends = self._game.now + units * TICKS_PER_UNIT
        self._session.at(self._step_ends, self._end_step)

    def _end_step(self) -> None:
        if self._step_ends == self._game.now and self._game.world.winner is None:
            self.operate(SetPaused(True))

    # What the game says

    def observe(self, events: Sequence[ev.Event]) -> None:
        now = self._reactor.seconds()
        self._arrivals.notice_cues(events, now)
        for event in events:
            if type(event) is ev.Gone or type(event) is ev.Abandoned:
                self._thinkers.answered(event.player, now)
                self._thinkers.forgive(event.player)
                self._arrivals.gone(event.player)
                self._commands.pop(event.player, None)
                self._leaving.pop(event.player, None)

    def _sent(self, numbers: Iterable[int]) -> None:
        players, now = self._game.players, self._reactor.seconds()
        for number in numbers:
            if (player := players.get(number)) is None or not self._game.world.has_client(number):
                continue
            if player.frozen:
                self._thinkers.answered(number, now)
            elif not (player.held or number in self._commands or number in self._leaving):
                self._thinkers.ask(player, now)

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
            self.stop()
            self._on_crash(Failure())
        finally:
            self._busy = False

    def _run_rounds(self) -> None:
        game, world = self._game, self._game.world
        while True:
            self._admit_unrivalled()
            if not world.paused and world.winner is None and self._is_held():
                return
            if not self._close_round():
                break
        if world.paused or world.winner is not None or not self._running:
            return
        if (deadline := game.next_command_deadline()) is None:
            self._flowing = True
            self._real_time.start()
            return
        self._stand_still()
        self._thinkers.new_standstill(self._reactor.seconds())
        self._session.advance(min(deadline, self._session.next_alarm() or deadline))
        self._session.publish()
        # One jump a reactor turn, so that other connections are served in between.
        if not self._is_held():
            self._wake_at(0)

    def _admit_unrivalled(self) -> None:
        """Joins come first in a round anyway, and one thread may be joining for many players."""
        arrivals = self._arrivals
        while team := next((t for t in arrivals.asking if not arrivals.has_rival(t)), None):
            self._session.join(arrivals.take(team), team)
            self._session.publish()
            self._cancel_timer()

    def _is_held(self) -> bool:
        """If so, a timer is set for when that may have changed."""
        now = self._reactor.seconds()
        if self._thinkers.anyone and self._timer is not None and self._timer.getTime() > now:
            # Spares a look at every thinker at each input. The timer is never set too late for
            # a fresh budget, and a round's end sets it anew.
            return True
        holds = (self._thinkers.hold_until(now, self._jump_seconds), self._arrivals.hold_until(now))
        until = min((time for time in holds if time > now), default=None)
        if until is not None:
            self._wake_at(until)
        return until is not None

    def _jump_seconds(self) -> float:
        game = self._game
        ticks = (game.next_command_deadline() or game.now) - game.now
        return ticks / TICKS_PER_UNIT / game.world.frequency

    def _close_round(self) -> bool:
        """Return whether there was any input."""
        self._cancel_timer()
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
        game = self._game
        for command in self._commands.pop(number, ()):
            game.submit(number, command)
        if number in self._leaving:
            game.leave(number, self._leaving.pop(number))
        elif number in game.players and game.players[number].waiting:
            self._thinkers.forgive(number)

    def _wake_at(self, seconds: float) -> None:
        self._cancel_timer()
        if self._running and seconds < math.inf:
            delay = max(0, seconds - self._reactor.seconds())
            self._timer = self._reactor.callLater(delay, self._wake)

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _wake(self) -> None:
        self._timer = None
        self._proceed()

    def _doubt(self, kind: str, why: str) -> None:
        """Only the first of each kind is kept."""
        if kind not in self._doubted:
            self._doubted.add(kind)
            self._timing.doubts.append(f"{why}, at unit {self._game.units}")


def _number(client: Client) -> int:
    assert client.player is not None
    return client.player
